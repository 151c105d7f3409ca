package views

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// safeLink is all that text from a model or a server may link to.
var safeLink = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

// markdownConverter has no parser for HTML, which so stays text.
var markdownConverter = sync.OnceValue(func() goldmark.Markdown {
	without := func(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
	}
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		// The content policy forbids the style attribute, by which cells are otherwise aligned.
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.Linkify, extension.TaskList),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(ownNodes{}, 1))),
	)
})

// Markdown draws untrusted text. It runs no script and loads nothing: a picture becomes a link to it.
// Text that would take far more time or room than its size is drawn as it is.
func Markdown(text string) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		page := boundedBuffer{most: 16*len(text) + 64<<10}
		if costly(text) || markdownConverter().Convert([]byte(text), &page) != nil {
			return Code(text).Render(ctx, w)
		}
		_, err := w.Write(page.text)
		return err
	})
}

type ownNodes struct{}

func (ownNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, drawLink)
	r.Register(ast.KindImage, drawLink)
	r.Register(ast.KindAutoLink, drawLink)
	r.Register(ast.KindCodeBlock, drawCode)
	r.Register(ast.KindFencedCodeBlock, drawCode)
	r.Register(extensionast.KindTable, drawTable)
}

// drawTable lets a keyboard reach a table, to scroll one that is too wide.
func drawTable(w util.BufWriter, _ []byte, _ ast.Node, entering bool) (ast.WalkStatus, error) {
	_, err := w.WriteString(map[bool]string{true: `<table tabindex="0">`, false: "</table>"}[entering])
	return ast.WalkContinue, err
}

func drawLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var address, label []byte
	switch n := node.(type) {
	case *ast.Link:
		address = n.Destination
	case *ast.Image:
		address, label = n.Destination, []byte("Picture: ")
	case *ast.AutoLink:
		address, label = n.URL(source), n.Label(source)
	}
	opening, closing := "", ""
	if address = util.URLEscape(address, true); safeLink.Match(address) {
		escaped := templ.EscapeString(string(address))
		opening, closing = `<a href="`+escaped+`" title="`+escaped+`" target="_blank" rel="noopener noreferrer">`, "</a>"
	}
	if entering {
		closing = opening + templ.EscapeString(string(label))
	}
	_, err := w.WriteString(closing)
	return ast.WalkContinue, err
}

func drawCode(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	text := bytes.TrimSuffix(node.Lines().Value(source), []byte("\n"))
	return ast.WalkContinue, Code(string(text)).Render(context.Background(), w)
}
