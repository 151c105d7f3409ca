package handlers

import (
	"mcpconsole/internal/catalog"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

// CatalogShow draws the catalog, or the form of one of its servers.
func (h *Handlers) CatalogShow(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		if x.query("id") == "" {
			return views.Catalog(), nil
		}
		item, err := catalog.Find(x.query("id"))
		if err != nil {
			return views.Page{}, err
		}
		return views.CatalogItem(item), nil
	})
}

// catalogDraft reads the form of a server from the catalog.
func catalogDraft(x *Exchange) (draft gateway.Draft, err error) {
	item, err := catalog.Find(x.field("catalog"))
	if err != nil {
		return draft, err
	}
	draft.Name = x.field("name")
	draft.Entry, draft.Plain, err = item.Entry(x.field)
	return draft, err
}
