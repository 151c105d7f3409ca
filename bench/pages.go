package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// browser is signed in as the admin.
type browser struct {
	http.Client
	base string
}

func (c *console) signIn() (*browser, error) {
	printed, err := c.command("login-link").Output()
	if err != nil {
		return nil, err
	}
	_, token, _ := strings.Cut(strings.TrimSpace(string(printed)), "token=")
	b := &browser{base: c.base}
	if b.Jar, err = cookiejar.New(nil); err != nil {
		return nil, err
	}
	return b, b.submit("/login/link", url.Values{"token": {token}, "password": {"a password for the benchmark"}})
}

func (b *browser) submit(path string, form url.Values) error {
	response, err := b.PostForm(b.base+path, form)
	if err != nil {
		return err
	} else if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: HTTP %d", path, response.StatusCode)
	}
	return errors.Join(err, response.Body.Close())
}

func (b *browser) get(path string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodGet, b.base+path, nil)
	if err != nil {
		return nil, err
	}
	return fetch(&b.Client, request)
}

var (
	link    = regexp.MustCompile(`<a [^>]*href="(/[^"#]*)`)
	madeIDs = regexp.MustCompile(`/(\w_\w{16}|\d+)`)
)

// kindOf is the same for pages that differ only in which thing they show.
func kindOf(address string) string {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery)
	return madeIDs.ReplaceAllString(path, "/ID") + "?" + strings.Join(slices.Sorted(maps.Keys(query)), "&")
}

// unlinked are the pages that no link leads to in these set-ups, or that a script fetches.
const unlinked = `/settings/mcp /chat/{chat} /chat/{chat}/tools /chat/{chat}/suggestions /chat/{chat}/add-server
	/sessions/{session} /sessions/{session}/explain?tool=up__echo /approvals/{approval}/arguments /settings/doctor /settings/mcp/export
	/settings/mcp/server/overview?name=up /settings/mcp/server/changes?name=up /settings/mcp/server/login?name=server1
	/settings/mcp/server/prompts?name=up /settings/mcp/server/resources?name=up /settings/access/server?name=up
	/settings/config/revision?id={id} /server-logins /account /healthz /readyz`

// timePages follows every link, and times one page of each kind.
func (t *trial) timePages() error {
	const mostPages = 150
	seeds, err := t.fill(unlinked, 0)
	if err != nil {
		return err
	}
	var queue []string
	seen := map[string]bool{}
	visit := func(address string) {
		// A download is as long as what it holds.
		if !seen[kindOf(address)] && !strings.Contains(address, "csv") {
			seen[kindOf(address)], queue = true, append(queue, address)
		}
	}
	for address := range strings.FieldsSeq(seeds) {
		visit(address)
	}
	for i := 0; i < min(len(queue), mostPages); i++ {
		var page []byte
		if err := t.often("page "+strings.TrimSuffix(kindOf(queue[i]), "?"), func() (err error) { page, err = t.browser.get(queue[i]); return err }); err != nil {
			return err
		}
		for _, found := range link.FindAllSubmatch(page, -1) {
			visit(html.UnescapeString(string(found[1])))
		}
	}
	return nil
}

// timeFanOut is how long a server's change of state takes to reach the last of
// 200 open pages, while one more has stopped reading.
func (t *trial) timeFanOut() error {
	b := t.browser
	const pages = 200
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	arrivals := make(chan struct{}, 64*pages)
	for i := range pages + 1 {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, b.base+"/settings/mcp", nil)
		request.Header.Set("Datastar-Request", "true")
		response, err := b.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if i < pages {
			go watchFor(response.Body, arrivals)
		}
	}
	for round := range t.rounds {
		time.Sleep(settle / 4)
		err := t.once("live update, from asking to save a server until 200 open pages show it", func() error {
			_, err := t.api(http.MethodPost, "/servers", fmt.Sprintf(`{"name":"server1","again":true,"entry":{"url":"%s/marker%d","enabled":false}}`, t.model, round))
			for i := 0; i < pages && err == nil; i++ {
				select {
				case <-arrivals:
				case <-ctx.Done():
					err = errors.New("a page never showed the change")
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// watchFor reports each time that a stream shows the next marker.
func watchFor(stream io.Reader, arrivals chan<- struct{}) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 16<<20)
	for round := 0; lines.Scan(); {
		if strings.Contains(lines.Text(), fmt.Sprint("/marker", round)) {
			round++
			arrivals <- struct{}{}
		}
	}
}
