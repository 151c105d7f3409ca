package e2e

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"
)

func takingScreenshots() bool { return os.Getenv("SCREENSHOTS") == "true" }

// look checks that the page fits a phone and a desktop. With SCREENSHOTS=true
// it also saves it to screenshots/, light and dark at both widths, and audits it.
func (b *browser) look(name string) {
	b.t.Helper()
	for _, width := range []int64{375, 1440} {
		b.do(chromedp.EmulateViewport(width, 900))
		if evaluate[bool](b, `() => document.documentElement.scrollWidth > innerWidth`) {
			b.t.Errorf("%s scrolls sideways at %d px", name, width)
		}
		if takingScreenshots() {
			b.screenshot(fmt.Sprintf("%s-%d", name, width), "dark")
			b.screenshot(fmt.Sprintf("%s-%d", name, width), "light")
		}
	}
	if takingScreenshots() {
		b.audit(name)
	}
}

func (b *browser) screenshot(name, scheme string) {
	b.t.Helper()
	b.prefer(scheme)
	evaluate[bool](b, `() => (scrollTo(0, 0), true)`)
	image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	must(b.t, err)
	must(b.t, os.MkdirAll("screenshots", 0o755))
	must(b.t, os.WriteFile(filepath.Join("screenshots", name+"-"+scheme+".png"), image, 0o644))
}
