package e2e

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// mostTabs is more stops than any page of the walks has.
const mostTabs = 150

const hasFocus = `(selector, text) => document.activeElement.matches(selector) && document.activeElement.innerText.includes(text)`

// unmarkedFocus returns the focused element, unless a ring or a caret shows where it is.
// A container is no stop: it holds the focus only after a patch took a control away.
const unmarkedFocus = `() => {
	// A dialog that is fading in is judged as it will be.
	document.getAnimations().filter(a => a.effect.getComputedTiming().endTime < Infinity).forEach(a => a.finish());
	const focused = document.activeElement;
	const ringed = e => e?.checkVisibility({opacityProperty: true}) && getComputedStyle(e).outlineStyle !== 'none' && parseFloat(getComputedStyle(e).outlineWidth) >= 2;
	const marked = focused.matches('body, #prompt, [tabindex="-1"]') || ringed(focused.matches('.unseen') ? focused.closest('label') : focused);
	return marked ? '' : focused.outerHTML.slice(0, 200);
}`

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab, or Shift+Tab, until an element that matches selector and holds text has the focus.
// Every stop on the way must show its focus.
func (b *browser) tabTo(selector, text string) {
	b.t.Helper()
	b.waitText(selector, text)
	var modifiers []chromedp.Modifier
	if evaluate[bool](b, `(selector, text) => document.activeElement !== document.body &&
		Boolean((`+findVisible+`)(selector, text)?.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING)`, selector, text) {
		modifiers = append(modifiers, chromedp.ModifierShift)
	}
	for range mostTabs {
		if evaluate[bool](b, hasFocus, selector, text) {
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(modifiers...)))
		if element := evaluate[string](b, unmarkedFocus); element != "" {
			b.t.Errorf("nothing shows that the focus is on %s", element)
		}
	}
	b.t.Fatalf("Tab does not reach %s %q", selector, text)
}

func (b *browser) enter(selector, text string) {
	b.t.Helper()
	b.tabTo(selector, text)
	b.press(kb.Enter)
}

// flip presses Space on a switch, and expects it to keep the focus when the stream redraws it.
func (b *browser) flip(label, to string) {
	b.t.Helper()
	selector := `[role=switch][aria-label="` + label + `"]`
	b.tabTo(selector, "")
	b.press(" ")
	b.waitFocus(selector + `[aria-checked="` + to + `"]:not([aria-busy])`)
}

// write goes to a field, and types the text in one stroke.
func (b *browser) write(selector, text string) {
	b.t.Helper()
	b.tabTo(selector, "")
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	must(b.t, err)
}

func (b *browser) waitFocus(selector string) {
	b.t.Helper()
	b.until(hasFocus, selector, "")
}

func (b *browser) signInByKeys(link string) {
	b.t.Helper()
	b.do(chromedp.Navigate(link))
	b.waitFocus("[name=password]")
	b.press(browserPassword + kb.Enter)
	b.waitFor(".sidebar")
}
