package e2e

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// tap touches the screen over an element, or dy pixels below its middle.
func (b *browser) tap(selector string, dy float64) {
	b.t.Helper()
	b.waitFor(selector)
	at := evaluate[[2]float64](b, `selector => {
		const box = document.querySelector(selector).getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	}`, selector)
	for _, event := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at[0], Y: at[1] + dy}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, event)
		must(b.t, err)
	}
}

func TestTheTapThatClosesADrawerDoesNothingElse(t *testing.T) {
	t.Parallel()
	_, b := signedIn(t, withServers(object{"m": object{"command": "no-such-command", "enabled": false}}))
	b.resize(phone)
	evaluate[bool](b, `() => (window.posts = 0, addEventListener('submit', () => posts++, true), true)`)
	b.tap("#open-menu", 0)
	b.waitFor("#menu")
	b.tap(".servers .switch", 0)
	b.waitGone("#menu")
	b.tap("#open-menu", 0)
	b.waitFor("#menu")
	if evaluate[int](b, `() => posts`) != 0 {
		t.Fatal("the tap reached the switch under the veil")
	}
	b.tap(".servers .switch", 0)
	b.waitGone("#menu")
	b.tap(".servers .switch", 16)
	b.waitFor(".servers .switch[aria-checked=true]")
}
