package e2e

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"
)

const phone, desktop = 375, 1440

// look checks that the page fits a phone and a desktop.
func (b *browser) look(name string) {
	b.t.Helper()
	b.lookAt(name, false)
}

// lookAt can also audit the page at both widths, as AUDIT=true has every look do.
// With SCREENSHOTS=true it saves it to screenshots/, light and dark at both.
func (b *browser) lookAt(name string, audits bool) {
	b.t.Helper()
	for _, width := range []int64{phone, desktop} {
		sized := fmt.Sprintf("%s-%d", name, width)
		b.resize(width)
		if evaluate[bool](b, `() => document.documentElement.scrollWidth > innerWidth`) {
			b.t.Errorf("%s scrolls sideways", sized)
		}
		if os.Getenv("SCREENSHOTS") == "true" {
			b.screenshot(sized, "dark")
			b.screenshot(sized, "light")
		}
		if audits || os.Getenv("AUDIT") == "true" {
			b.audit(sized)
		}
	}
}

// resize sets the window's width. A phone has a touch screen.
func (b *browser) resize(width int64) {
	b.t.Helper()
	if width == phone {
		b.do(chromedp.EmulateViewport(width, 900, chromedp.EmulateTouch))
	} else {
		b.do(chromedp.EmulateViewport(width, 900))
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
