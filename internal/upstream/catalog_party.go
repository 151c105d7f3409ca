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
	switch { // the list is in force before its consequences are drawn
	case catalog.equals(before) || s.ctx.Err() != nil:
	case s.perRequester():
		defer s.manager.options.Listed(s, catalog.Tools, func(party Party) bool { return party.User == sl.dialer.user })
	case sl.key != "":
		defer s.listed(sl.key, catalog)
	}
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
	if !s.perRequester() {
		s.listed("", catalog)
	}
}

// listed tells of a new list: the server's if the slot key is empty, which also counts for
// a party with no connection open, or else that of one connection.
func (s *Server) listed(key string, catalog *Catalog) {
	if spec := s.spec(); spec != nil {
		s.manager.options.Listed(s, catalog.Tools, func(party Party) bool {
			own := s.slotKey(spec, party)
			return own == key || key == "" && s.listedBy(own) == nil
		})
	}
}

// listedBy returns what the connection with a slot key lists, if it is open.
func (s *Server) listedBy(key string) *Catalog {
	if s.hosted != nil {
		return (*s.hosted.own.Load())[key]
	} else if sl := s.slot(key); sl != nil {
		return sl.catalog.Load()
	}
	return nil
}

// OpenOwnAccount connects a party to a per-requester server, if it is so far offered what another account
// lists. It reports whether it did.
func (s *Server) OpenOwnAccount(ctx context.Context, party Party) bool {
	spec := s.spec()
	return s.hosted == nil && perRequester(spec) && s.listedBy(s.slotKey(spec, party)) == nil && s.Await(ctx, party) == nil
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
	own := s.listedBy(s.slotKey(spec, party))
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
