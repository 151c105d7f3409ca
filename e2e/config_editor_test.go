package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func longDocument(lines int) string {
	var text strings.Builder
	for line := range lines {
		fmt.Fprintf(&text, "// line %d of the notes that someone keeps here, with \"quotes\" in it\n", line+1)
	}
	return text.String() + "{ mcp: { servers: { last: { command: 'sh', enabled: false, env: { TOKEN: '" + typedSecret + "' } } } } }\n"
}

func TestALongDocumentIsEditedInPartsAndSavedWhole(t *testing.T) {
	t.Parallel()
	original := "\n// " + strings.Repeat("😀", 400_000) + "\n" + longDocument(12_000)
	c, b := signedIn(t, original)
	b.open("/settings/config")
	selected := func() string {
		return evaluate[string](b, `() => { const a = document.querySelector('[name=text]'); return a.value.slice(a.selectionStart, a.selectionEnd) }`)
	}
	find := func(text string) {
		b.fill("#config-parts input", text)
		b.do(chromedp.KeyEvent("\r"))
		if got := selected(); got != text {
			t.Fatalf("%q is selected", got)
		}
		b.waitFor(".gutter .info")
		b.do(chromedp.KeyEvent("\t"))
	}
	choose := func(part int) {
		evaluate[bool](b, `part => { const s = document.querySelector('#config-parts select'); s.selectedIndex = part; return s.dispatchEvent(new Event('change')) }`, part)
	}
	find("line 7000 ")
	b.do(chromedp.KeyEvent("edited "))
	find("last: {")
	b.do(chromedp.KeyEvent("last: ["))
	choose(1)
	mustNotHold(t, b.value("[name=text]"), "last", "edited")
	b.clickText("#review a", "Line 12003")
	b.waitText(".gutter .bad", "12003")
	mustHold(t, selected(), "last: [")
	mustNotHold(t, selected(), typedSecret)
	b.look("config-in-parts")
	b.fill("[name=text]", strings.Replace(b.value("[name=text]"), "last: [", "renamed: {", 1))
	b.waitGone("#review a") // which moves the button, as the page gets shorter
	b.click("#config .primary")
	b.waitText("ui-toast", "Saved")
	if want := strings.NewReplacer("line 7000 ", "edited ", "last: {", "renamed: {").Replace(original); c.document() != want {
		t.Fatalf("the document has %d bytes, want %d", len(c.document()), len(want))
	}
}

func BenchmarkConfigEditorWithNearlyTenMegabytes(bench *testing.B) {
	_, b := signedIn(bench, longDocument(135_000))
	const drawn = `() => new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`
	open := func() {
		b.open("/settings/config")
		evaluate[bool](b, drawn)
	}
	press := func() {
		evaluate[bool](b, `() => { const a = document.querySelector('[name=text]'); a.focus(); a.setSelectionRange(3, 3); return true }`)
		b.do(chromedp.KeyEvent("x"))
		evaluate[bool](b, drawn)
	}
	save := func() {
		press()
		b.click("#config .primary")
		b.waitText("ui-toast", "Saved")
		evaluate[bool](b, `() => (document.querySelector('ui-toast').remove(), true)`)
	}
	for _, step := range []struct {
		name string
		do   func()
	}{{"open", open}, {"key", press}, {"save", save}} {
		bench.Run(step.name, func(bench *testing.B) {
			for bench.Loop() {
				step.do()
			}
		})
	}
}
