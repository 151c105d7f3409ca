package oauthcallback

import (
	"fmt"
	"html"
	"net/http"
)

// page is no html/template, whose reflection keeps the linker from dropping unused
// methods and so doubles the size of the binary.
const page = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>%[1]s</title>
<style>
:root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif }
main { max-width: 400px; margin: 20vh auto 0; padding: 24px; border: 1px solid #8885; border-radius: 6px; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 20px }
</style>
<main><h1>%[1]s</h1><p>%[2]s</p><p>You can close this tab and return to the terminal.</p></main>
`

// Tell answers the browser when there is no console to send it on to.
func Tell(w http.ResponseWriter, status int, title, text string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.WriteHeader(status)
	fmt.Fprintf(w, page, html.EscapeString(title), html.EscapeString(text))
}
