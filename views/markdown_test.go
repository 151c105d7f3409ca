package views

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// FuzzMarkdown reads the result as a browser would, and allows only markup that runs and loads nothing.
func FuzzMarkdown(f *testing.F) {
	f.Add("# a\n\n[b](https://a.test/\"x 't') ![c](javascript:x) <script>d</script> www.a.test <a@b.test>\n\n```\"x\n</pre>\n```\n\n|a|\n|:-|\n|~~b~~|\n\n2. [x] *e*\n\n[r]: data:,\n[r]")
	var block strings.Builder
	if err := Code("").Render(f.Context(), &block); err != nil {
		f.Fatal(err)
	}
	allowed := strings.Fields("p br hr h1 h2 h3 h4 h5 h6 em strong del code blockquote ul ol ol.start li table table.tabindex thead tbody tr th th.align td td.align " +
		"input input.checked input.disabled input.type a a.href a.title a.target a.rel")
	f.Fuzz(func(t *testing.T, text string) {
		var page strings.Builder
		if err := Markdown(text).Render(t.Context(), &page); err != nil {
			t.Fatal(err)
		}
		for in := html.NewTokenizer(strings.NewReader(page.String())); in.Next() != html.ErrorToken; {
			raw := string(in.Raw())
			if token := in.Token(); token.Type != html.TextToken && !strings.Contains(block.String(), raw) {
				for _, a := range append(token.Attr, html.Attribute{}) {
					if !slices.Contains(allowed, strings.TrimSuffix(token.Data+"."+a.Key, ".")) || a.Key == "href" && !safeLink.MatchString(a.Val) {
						t.Fatalf("it has %s", raw)
					}
				}
			}
		}
	})
}

func TestMarkdownThatWouldCostTooMuchIsDrawnAsItIs(t *testing.T) {
	const size = 1 << 20
	fill := func(piece string) string { return strings.Repeat(piece, size/len(piece)) }
	for text, asItIs := range map[string]bool{
		fill("[a]("): true, fill("*a_ "): true, fill(">"): true, fill("1. "): true,
		strings.Repeat("|a", 5000) + "\n" + strings.Repeat("|-", 5000) + "\n" + fill("a\n"):         true,
		"[a]: http://" + strings.Repeat("x", 100_000) + "\n\n" + strings.Repeat("[a]\n\n", 100_000): true,
		fill("Some *words*, with a [link](https://a.test) and `a_name`.\n\n- one\n  - two\n\n"):     false,
		"|a|b|\n|-|-|\n" + strings.Repeat("|a_name|**7**|\n", 1000):                                 false,
	} {
		var got, plain strings.Builder
		if err := errors.Join(Markdown(text).Render(t.Context(), &got), Code(text).Render(t.Context(), &plain)); err != nil || (got.String() == plain.String()) != asItIs {
			t.Errorf("%.40q: drawn as it is: %t (%v)", text, !asItIs, err)
		}
	}
}
