// Package static serves the embedded assets. Each URL holds a hash of its
// content, so browsers may keep it for ever.
//
// Every file in css/ joins one stylesheet, and every file in js/ one script.
// To add an icon, copy it from npm's lucide-static to vendor/lucide-NAME.svg.
package static

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

// Prefix begins the URL of every asset.
const Prefix = "/static/"

//go:embed css js vendor logo.svg
var files embed.FS

type asset struct {
	contentType string
	plain       []byte
	gzipped     func() []byte
}

var assets = map[string]asset{}

// The URLs of the assets.
var (
	Styles   = publish("console.css", "text/css; charset=utf-8", join("css/*.css"))
	Script   = publish("console.js", "text/javascript; charset=utf-8", join("js/*.js"))
	Datastar = publish("datastar.js", "text/javascript; charset=utf-8", join("vendor/datastar.js"))
	Icons    = publish("icons.svg", "image/svg+xml", sprite())
	Logo     = publish("logo.svg", "image/svg+xml", join("logo.svg"))
)

// Serve answers a request for an asset.
func Serve(w http.ResponseWriter, r *http.Request) {
	found, ok := assets[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", found.contentType)
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	w.Header().Set("Vary", "Accept-Encoding")
	body := found.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		body = found.gzipped()
	}
	_, _ = w.Write(body)
}

func publish(name, contentType string, content []byte) string {
	hash := sha256.Sum256(content)
	url := fmt.Sprintf("%s%x/%s", Prefix, hash[:6], name)
	// Compression waits for the first request, so that CLI commands start at once.
	assets[url] = asset{contentType, content, sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(content)
		_ = writer.Close()
		return packed.Bytes()
	})}
	return url
}

// each visits the embedded files that match, in order of name. Reading them cannot fail.
func each(pattern string, visit func(name string, content []byte)) {
	names, _ := fs.Glob(files, pattern)
	for _, name := range names {
		content, _ := files.ReadFile(name)
		visit(name, content)
	}
}

func join(pattern string) (all []byte) {
	each(pattern, func(_ string, content []byte) { all = append(all, content...) })
	return all
}

func sprite() []byte {
	all := []byte(`<svg xmlns="http://www.w3.org/2000/svg"><!-- Lucide icons, ISC licence -->`)
	each("vendor/lucide-*.svg", func(name string, content []byte) {
		id := strings.TrimSuffix(strings.TrimPrefix(name, "vendor/lucide-"), ".svg")
		_, element, _ := strings.Cut(string(content), "<svg")
		_, shapes, _ := strings.Cut(element, ">")
		all = fmt.Appendf(all, `<symbol id=%q viewBox="0 0 24 24">%s</symbol>`, id, strings.Replace(shapes, "</svg>", "", 1))
	})
	return append(all, "</svg>"...)
}
