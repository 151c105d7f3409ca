package upstream

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"mcpconsole/internal/config"
	"mcpconsole/internal/wire"
)

// Report is a server's condition, as the machine that runs it tells another.
type Report struct {
	Status      Status           `json:"status"`
	Transport   config.Transport `json:"transport,omitempty"`
	LatencyUs   int64            `json:"latencyUs,omitzero"`
	Connections int              `json:"connections,omitzero"`
}

// Report returns the present condition.
func (s *Server) Report() Report {
	status := s.Status()
	return Report{status, status.Transport, s.Latency().Microseconds(), s.Connections()}
}

// Observe takes in what a host says of a server. None of it is trusted.
func (s *Server) Observe(r Report, lines []LogLine) {
	for _, line := range lines {
		if !slices.Contains([]string{SourceStderr, SourceStdout, SourceServer}, line.Source) {
			line.Source = SourceNode
		}
		if now := time.Now(); line.Time.IsZero() || line.Time.After(now) {
			line.Time = now
		}
		s.Log.addAt(line.Time, line.Source, line.Text)
	}
	s.latency.Store(int64(time.Duration(min(max(r.LatencyUs, 0), time.Hour.Microseconds())) * time.Microsecond))
	s.hosted.connections.Store(int64(max(r.Connections, 0)))
	status := s.Vet(r.Status)
	if slices.Contains([]config.Transport{config.Stdio, config.StreamableHTTP, config.SSE}, r.Transport) {
		status.Transport = r.Transport
	}
	s.setStatus(status)
}

// Vet makes a status that came from a host fit to show and to act on.
func (s *Server) Vet(status Status) Status {
	if !slices.Contains([]State{Connecting, Connected, NotResponding, AwaitingAuth, AuthFailed, Idle, Disabled, Invalid}, status.State) {
		status.State = Unreachable
	}
	if !slices.Contains([]Action{"", ActionReconnect, ActionLogs}, status.Action) {
		status.Action = ActionEdit
	}
	if time.Until(status.RetryAt).Abs() > time.Hour {
		status.RetryAt = time.Time{}
	}
	status.Since = time.Time{}
	return s.Log.scrub(status)
}

// Offers are a server's catalog, under the empty key, and those of the connections that list something else.
type Offers map[string]*Catalog

// Offers returns the present ones. While nothing changes, they are the same pointers.
func (s *Server) Offers() Offers {
	common := s.Catalog()
	if common == nil {
		return nil
	}
	offers := Offers{"": common}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, sl := range s.slots {
		if own := sl.catalog.Load(); key != "" && own != nil && !own.equals(common) {
			offers[key] = own
		}
	}
	return offers
}

// Listings encodes offers for ReadOffers.
func (o Offers) Listings() map[string]wire.Raw {
	listings := map[string]wire.Raw{}
	for key, catalog := range o {
		listings[key] = wire.Raw(catalog.encoded)
	}
	return listings
}

// ReadOffers decodes what a host sent, within the limits of a listing.
func (s *Server) ReadOffers(listings map[string]wire.Raw) (Offers, error) {
	offers, limit := Offers{}, s.manager.limits().ToolsPerServer
	for key, raw := range listings {
		var listing Listing
		if json.Unmarshal(raw, &listing, wire.Lenient) != nil || !utf8.Valid(raw) {
			return nil, errors.New("what it lists cannot be read")
		}
		for _, items := range listing.Lists {
			if len(items) > limit {
				return nil, fmt.Errorf("it lists more than the limit of %d items (limits.toolsPerServer)", limit)
			} else if slices.ContainsFunc(items, func(item wire.Raw) bool { return wire.TooDeep(item) }) {
				return nil, fmt.Errorf("what it lists nests deeper than the limit of %d", wire.MaxDepth)
			}
		}
		offers[key] = newCatalog(listing)
	}
	return offers, nil
}

// Offer puts a hosted server's catalogs in force.
func (s *Server) Offer(offers Offers) {
	own := maps.Clone(map[string]*Catalog(offers))
	delete(own, "")
	before := *s.hosted.own.Swap(&own)
	if common := offers[""]; common != nil && !common.equals(s.Catalog()) {
		s.catalog.Store(common)
		s.manager.options.CatalogChanged(s, s.spec(), s.Memo())
		s.listed("", common)
	} else {
		s.manager.options.OffersChanged()
	}
	for key, catalog := range own {
		if !catalog.equals(before[key]) {
			s.listed(key, catalog)
		}
	}
}

// memo is what is kept of a hosted server for when its host is away.
type memo struct {
	Name    string       `json:"name"`
	Entry   config.Entry `json:"entry"`
	Listing wire.Raw     `json:"listing,omitzero"`
}

// Memo encodes a hosted server for ReadMemo.
func (s *Server) Memo() string {
	m := memo{Name: s.Name, Entry: s.spec().Entry}
	if catalog := s.Catalog(); catalog != nil {
		m.Listing = wire.Raw(catalog.encoded)
	}
	return string(wire.Encode(m))
}

// ReadMemo decodes a Memo. The catalog is nil if the server had not been listed.
func ReadMemo(text string) (name string, entry config.Entry, catalog *Catalog, err error) {
	var m memo
	if err = json.Unmarshal([]byte(text), &m, wire.Lenient); err == nil && m.Listing != nil {
		var listing Listing
		err = json.Unmarshal(m.Listing, &listing, wire.Lenient)
		catalog = newCatalog(listing)
	}
	return m.Name, m.Entry, catalog, err
}
