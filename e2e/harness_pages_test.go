package e2e

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
)

// visitor is signed in to the pages without a browser, and so sees their exact bytes.
type visitor struct {
	url    string
	client *http.Client
}

// visit signs in as the first admin.
func (c *console) visit() visitor {
	c.t.Helper()
	return c.visitBy(strings.TrimSpace(c.run("login-link")))
}

// visitBy signs in with a one-time link.
func (c *console) visitBy(link string) visitor {
	c.t.Helper()
	jar, err := cookiejar.New(nil)
	must(c.t, err)
	v := visitor{c.url, &http.Client{Jar: jar}}
	token := parameter(c.t, link, "token")
	response, err := v.client.PostForm(c.url+"/login/link", url.Values{"token": {token}, "password": {browserPassword}})
	must(c.t, err)
	response.Body.Close()
	if response.StatusCode != http.StatusOK || strings.HasPrefix(response.Request.URL.Path, "/login") {
		c.t.Fatalf("signing in ended at %s with HTTP %d", response.Request.URL, response.StatusCode)
	}
	return v
}

// open gets a page, or as Datastar would, its stream. With a form it posts an action.
func (v visitor) open(ctx context.Context, path string, asDatastar bool, form url.Values) (*http.Response, error) {
	method, body := http.MethodGet, io.Reader(nil)
	if form != nil {
		method, body = http.MethodPost, strings.NewReader(form.Encode())
	}
	request, err := http.NewRequestWithContext(ctx, method, v.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if asDatastar {
		request.Header.Set("Datastar-Request", "true")
	}
	return v.client.Do(request)
}

// read returns a page, or with a form, the answer to an action.
func (v visitor) read(t testing.TB, path string, form url.Values) string {
	t.Helper()
	response, err := v.open(t.Context(), path, form != nil, form)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return string(text)
}
