package e2e

import (
	"slices"
	"strings"
	"testing"

	"mcpconsole/internal/config"
	"mcpconsole/views"
)

func TestBrowserHostileTextStaysText(t *testing.T) {
	const name = `../é "a/b" <i>'$x`
	_, b := signedIn(t, documentOf(map[string]config.Entry{name: awkwardServer(t, "0")}))
	check := func(selector string) {
		t.Helper()
		b.waitText(selector, "<script>window.hacked=1</script>")
		// These patches follow the ones that carry the text.
		for _, state := range []string{"Disabled", "Connected"} {
			b.click("#server-header .switch")
			b.waitText("#server-header .status", state)
		}
		b.waitText(selector, "<script>window.hacked=1</script>")
		if !evaluate[bool](b, `() => !window.hacked && !document.querySelector('#planted') && !!document.querySelector('.sidebar')`) {
			t.Fatalf("the text in %s took effect", selector)
		}
	}
	b.waitText("#servers .status", "Connected")
	b.clickText("#servers a", name)
	check("#overview")
	b.clickText(".tabs a", "Tools")
	check("#tools")
	b.clickText("#tools a", "mirror")
	b.fill("[name='arg:id']", "12345678901234567891")
	b.click("#try button.primary")
	b.waitText("#result", `"id":12345678901234567891`)
	b.waitText("#result", `"big": 98765432109876543211`)
	b.waitFor("#result audio")
	check("#result")
	b.look("tool-audio")
	b.clickText(".tabs a", "Logs")
	check("#log")
	b.look("logs")

	b.open(views.ServerURL("tool", name, "item", "either"))
	b.waitText("#tool", "model APIs will reject")
	b.fill("[name=json]", `{"a": `)
	b.click("#try button.primary")
	b.waitText(".field-error", "not valid JSON")
	b.look("tool-raw")
	b.fill("[name=json]", `{"a": 1.10}`)
	b.click("#try button.primary")
	b.waitText("#result", `{"a":1.10}`)
}

func TestBrowserToolSwitchWritesFilter(t *testing.T) {
	c, b := signedIn(t, documentOf(map[string]config.Entry{"many": awkwardServer(t, "5000")}))
	b.open(views.ServerURL("tools", "many"))
	b.waitText("#tools", "1–50 of 5,002")
	b.look("tools-many")
	b.fill("[name=q]", "tool-4321")
	b.waitGone("[aria-label='Expose mirror']")
	b.until(`() => location.search.includes('q=tool-4321') && document.activeElement.name === 'q'`)

	const toolSwitch = "[aria-label='Expose tool-4321']"
	b.click(toolSwitch)
	b.waitFor(toolSwitch + "[aria-checked=false]:focus")
	if filter := savedEntry(t, c, "many").ToolFilter; !slices.Equal(filter.Exclude, []string{"tool-4321"}) {
		t.Errorf("the filter is %+v", filter)
	}
	b.click(toolSwitch)
	if b.waitFor(toolSwitch + "[aria-checked=true]"); strings.Contains(c.document(), "tool-4321") {
		t.Errorf("the document is %s", c.document())
	}
}

func TestBrowserResourcesPromptsAndImages(t *testing.T) {
	_, b := signedIn(t, documentOf(map[string]config.Entry{"everything": {Command: npmBin(t, "mcp-server-everything")}}))
	b.open(views.ServerURL("resources", "everything"))
	b.waitText("#items", "architecture.md")
	b.look("resources")
	b.clickText("#items a", "architecture.md")
	b.click("#try button.primary")
	b.waitText("#result", "# Everything Server")
	b.look("resource-read")

	b.clickText(".tabs a", "Resources")
	b.clickText("#items a", "Dynamic Text")
	b.fill("[name='arg:resourceId']", "7")
	b.click("#try button.primary")
	b.waitText("#result", "Resource 7")
	b.look("resource-template")

	b.clickText(".tabs a", "Prompts")
	b.clickText("#items a", "Arguments Prompt")
	b.fill("[name='arg:city']", "Lisbon")
	b.click("#try button.primary")
	b.waitText("#result", "Lisbon")
	b.look("prompt")

	b.open(views.ServerURL("tool", "everything", "item", "get-tiny-image"))
	b.click("#try button.primary")
	b.until(`() => document.querySelector('#result img')?.naturalWidth > 0`)
	b.look("tool-image")
	b.open(views.ServerURL("tool", "everything", "item", "get-structured-content"))
	b.fill("[name='arg:location']", `"Chicago"`)
	b.click("#try button.primary")
	b.waitText("#result", "Structured content")
	b.look("tool-structured")
}
