package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
)

const browserPassword = "correct horse battery"

// browser is one Chromium tab on a console. Any error in its JavaScript console fails the test.
type browser struct {
	t    testing.TB
	ctx  context.Context
	base string
	// offline excuses the errors of a page that cannot reach the console.
	offline atomic.Bool
}

func chromium(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing(t, "chromium")
	return ""
}

func newBrowser(t testing.TB, base string) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium(t)), chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true))
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx, base: base}
	messages := chromedp.Console(ctx)
	var reader sync.WaitGroup
	reader.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// A page that is drawn with a 4xx status is logged as a network error.
			refusal := message.Source == "network" && strings.Contains(message.Text, "status of 4") && !strings.Contains(message.URL, "/static/")
			if (message.IsException() || message.Type == chromedp.ConsoleError) && !refusal && !b.offline.Load() {
				t.Errorf("browser console: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		reader.Wait()
	})
	b.do(chromedp.EmulateViewport(1440, 900))
	return b
}

// signIn spends a one-time link.
func (b *browser) signIn(link string) {
	b.t.Helper()
	b.do(chromedp.Navigate(link))
	b.fill("[name=password]", browserPassword)
	b.click("button.primary")
	b.waitFor(".sidebar")
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
}

// script applies a JavaScript function to arguments.
func script(function string, args ...any) string {
	return fmt.Sprintf("(%s)(...%s)", function, toJSON(append([]any{}, args...)))
}

func evaluate[T any](b *browser, function string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script(function, args...), chromedp.EvalAwaitPromise))
	must(b.t, err)
	return value
}

// until waits, also across navigations, for a JavaScript function to return true.
func (b *browser) until(function string, args ...any) {
	b.t.Helper()
	condition := "document.readyState === 'complete' && Boolean(" + script(function, args...) + ")"
	eventually(b.t, func() error {
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition)); met {
			return nil
		}
		page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		return fmt.Errorf("%s\nThe page says:\n%s", condition, page)
	})
}

const findVisible = `(selector, text) => [...document.querySelectorAll(selector)].find(e => e.checkVisibility() && e.innerText.includes(text))`

// waitText waits for a visible element that matches selector and holds text.
func (b *browser) waitText(selector, text string) {
	b.t.Helper()
	b.until(findVisible, selector, text)
}

func (b *browser) waitFor(selector string) {
	b.t.Helper()
	b.waitText(selector, "")
}

func (b *browser) waitGone(selector string) {
	b.t.Helper()
	b.until(`selector => !document.querySelector(selector)?.checkVisibility()`, selector)
}

// clickText clicks, with the mouse, the first visible element that matches selector and holds text.
func (b *browser) clickText(selector, text string) {
	b.t.Helper()
	b.waitText(selector, text)
	at := evaluate[[2]float64](b, `(selector, text) => {
		const element = (`+findVisible+`)(selector, text);
		element.scrollIntoView({block: 'center'});
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	}`, selector, text)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.clickText(selector+":not([aria-busy])", "")
}

// fill replaces what an input, a text area or a select holds.
func (b *browser) fill(selector, value string) {
	b.t.Helper()
	b.waitFor(selector)
	evaluate[bool](b, `(selector, value) => {
		const input = document.querySelector(selector);
		input.focus();
		input.value = value;
		return input.dispatchEvent(new Event('input', {bubbles: true}));
	}`, selector, value)
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `selector => document.querySelector(selector).innerText`, selector)
}

func (b *browser) value(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `selector => document.querySelector(selector).value`, selector)
}

func (b *browser) html() string {
	b.t.Helper()
	return evaluate[string](b, `() => document.documentElement.outerHTML`)
}
