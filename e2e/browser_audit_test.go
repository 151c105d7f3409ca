package e2e

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// audit has axe-core examine the page as it is, light and dark. Only the rules
// that read colours can judge the two differently.
func (b *browser) audit(name string) {
	b.t.Helper()
	if !evaluate[bool](b, `() => 'axe' in window`) {
		source, err := os.ReadFile(filepath.Join("node_modules", "axe-core", "axe.min.js"))
		if err != nil {
			missing(b.t, "axe-core (run npm ci in e2e)")
		}
		_, err = chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(source)+";true"))
		must(b.t, err)
	}
	for _, pass := range []struct {
		scheme  string
		options object
	}{{"dark", object{"runOnly": []string{"color-contrast", "link-in-text-block"}}}, {"light", object{"rules": object{"target-size": object{"enabled": true}}}}} {
		b.prefer(pass.scheme)
		for _, issue := range evaluate[[]string](b, findIssues, pass.options) {
			b.t.Errorf("%s, %s: %s", name, pass.scheme, issue)
		}
	}
}

// findIssues looks again if the page changed while axe-core read it and found something.
const findIssues = `async options => {
	for (let tries = 1; ; tries++) {
		let changed = false;
		const observer = new MutationObserver(() => changed = true);
		observer.observe(document.body, {subtree: true, childList: true, attributes: true});
		const {violations} = await axe.run({...options, resultTypes: ['violations'], preload: false});
		observer.disconnect();
		const issues = violations.filter(v => ['serious', 'critical'].includes(v.impact))
			.map(v => v.id + ' at ' + v.nodes.slice(0, 3).map(n => n.html.slice(0, 160) + ' ' + n.failureSummary).join('\n'));
		if (!issues.length || !changed || tries === 5) return issues;
	}
}`

// prefer sets the colour scheme, and stops all motion, so that no colour is caught on its way.
func (b *browser) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
	must(b.t, err)
}
