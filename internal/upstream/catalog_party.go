package upstream

import (
	"context"
	"maps"
	"time"

	"mcpconsole/internal/config"
)

// publish records what a slot's connection lists. The status connection's list
// is the server's. Another's is for its own party, and stands in for the server's
// only while there is none, or the owner has no login to list with.
func (s *Server) publish(sl *slot, catalog *Catalog) {
	before, common := sl.catalog.Swap(catalog), s.Catalog()
	if stopped := s.ctx.Err() != nil; sl.key != "" && common != nil || stopped {
		if catalog.equals(before) {
			return
		} else if before != nil || !catalog.equals(common) || s.perRequester() {
			s.manager.options.OffersChanged()
		}
		if stopped || !s.lacksOwnersLogin() {
			return
		}
	}
	if sl.key != "" {
		catalog = catalog.impersonal()
	}
	if catalog.equals(common) {
		return
	}
	for _, note := range catalog.Notes {
		s.Log.add(SourceConsole, note)
	}
	s.catalog.Store(catalog)
	s.manager.options.CatalogChanged(s, s.spec(), catalog.cache(s.fingerprint))
}

// Remember takes the catalog that another console has cached, unless the server is connected here.
func (s *Server) Remember(cache string) {
	before := s.Catalog()
	if cached := decodeCatalog(cache, s.fingerprint); cached != nil && s.hosted == nil && s.Status().State != Connected {
		s.catalog.CompareAndSwap(before, cached.inheritedBy(s.spec()))
	}
}

func (c *Catalog) equals(other *Catalog) bool { return other != nil && c.encoded == other.encoded }

func (s *Server) perRequester() bool { return perRequester(s.spec()) }

func perRequester(spec *config.Resolved) bool {
	return spec != nil && spec.OAuth.Identity == config.IdentityPerRequester
}

// inheritedBy returns what a server may offer of an earlier catalog, which may be nil.
// That was listed with the login of whoever was the owner then.
func (c *Catalog) inheritedBy(spec *config.Resolved) *Catalog {
	if c != nil && perRequester(spec) {
		return c.impersonal()
	}
	return c
}

// withoutResources leaves out what is most likely one account's own.
func (c *Catalog) withoutResources() *Catalog {
	if len(c.Resources) == 0 {
		return c
	}
	listing := c.Listing
	listing.Lists = maps.Clone(c.Lists)
	delete(listing.Lists, "resources")
	return newCatalog(listing)
}

// OwnCatalog returns what a party is offered, or nil if that is the server's Catalog.
func (s *Server) OwnCatalog(party Party) *Catalog {
	spec, common := s.spec(), s.Catalog()
	if spec == nil || common == nil || s.slotKey(spec, party) == "" {
		return nil
	}
	var own *Catalog
	if s.hosted != nil {
		own = (*s.hosted.own.Load())[s.slotKey(spec, party)]
	} else if sl := s.slot(s.slotKey(spec, party)); sl != nil {
		own = sl.catalog.Load()
	}
	if own == nil && s.perRequester() {
		own = common.impersonal()
	}
	if common.equals(own) {
		return nil
	}
	return own
}

func (s *Server) slot(key string) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slots[key]
}

// Relisting returns nil unless the party's connection has announced changes that
// are not listed yet. Otherwise it returns a function that reports whether that is still so.
func (s *Server) Relisting(party Party) (pending func() bool) {
	if s.hosted != nil {
		return s.hosted.Relisting()
	} else if spec := s.spec(); spec != nil {
		if sl := s.slot(s.slotKey(spec, party)); sl != nil {
			if c := sl.conn.Load(); c != nil && c.listed.Load() < c.announced.Load() {
				announced := c.announced.Load()
				return func() bool { return c.alive() && c.listed.Load() < announced }
			}
		}
	}
	return nil
}

// AwaitListing waits until the changes that the party's connection has announced so far are listed.
func (s *Server) AwaitListing(ctx context.Context, party Party) {
	for pending := s.Relisting(party); pending != nil && pending() && ctx.Err() == nil; {
		time.Sleep(2 * time.Millisecond)
	}
}
