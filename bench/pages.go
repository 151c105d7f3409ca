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
	madeIDs = regexp.MustCompile(`/\w_\w{16}`)
)

// kindOf is the same for pages that differ only in which thing they show.
func kindOf(address string) string {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery)
	return madeIDs.ReplaceAllString(path, "/ID") + "?" + strings.Join(slices.Sorted(maps.Keys(query)), "&")
}

// timePages follows every link, and times one page of each kind.
func (l *lab) timePages(c *console) error {
	b, err := c.signIn()
	if err != nil {
		return err
	}
	const mostPages = 120
	queue, seen := []string{"/settings/mcp"}, map[string]bool{kindOf("/settings/mcp"): true}
	for i := 0; i < min(len(queue), mostPages); i++ {
		var page []byte
		if err := l.report("page "+strings.TrimSuffix(kindOf(queue[i]), "?"), func() (err error) { page, err = b.get(queue[i]); return err }); err != nil {
			return err
		}
		for _, found := range link.FindAllSubmatch(page, -1) {
			// A download is as long as what it holds.
			if next := html.UnescapeString(string(found[1])); !seen[kindOf(next)] && !strings.Contains(next, "csv") && !strings.Contains(next, "export") {
				seen[kindOf(next)], queue = true, append(queue, next)
			}
		}
	}
	return l.timeFanOut(c, b)
}

// timeFanOut is how long a server's change of state takes to reach the last of
// 200 open pages, while one more has stopped reading.
func (l *lab) timeFanOut(c *console, b *browser) error {
	const pages = 200
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	arrivals := make(chan time.Time, 64*pages)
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
	var times []time.Duration
	for round := range 2 * l.rounds {
		time.Sleep(settle / 4)
		began, last := time.Now(), time.Time{}
		if _, err := c.api(http.MethodPost, "/servers", fmt.Sprintf(`{"name":"server0","again":true,"entry":{"url":"http://127.0.0.1:9/marker%d","enabled":false}}`, round)); err != nil {
			return err
		}
		saved := time.Now()
		for range pages {
			select {
			case last = <-arrivals:
			case <-ctx.Done():
				return errors.New("a page never showed the change")
			}
		}
		if times = append(times, last.Sub(began)); round == 0 {
			fmt.Printf("%-70s %s\n", "saving a server", saved.Sub(began).Round(100*time.Microsecond))
		}
	}
	fmt.Printf("%-70s %s\n", "from asking to save it until 200 open pages show it", median(times).Round(100*time.Microsecond))
	return nil
}

// watchFor reports each time that a stream shows the next marker.
func watchFor(stream io.Reader, arrivals chan<- time.Time) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 16<<20)
	for round := 0; lines.Scan(); {
		if strings.Contains(lines.Text(), fmt.Sprint("/marker", round)) {
			round++
			arrivals <- time.Now()
		}
	}
}
