package handlers

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

var errUnreviewed = fault.New(fault.Invalid, "Nothing has run or been saved yet. Read the notes above the button, then press it again.")

// reviewedDraft reads the server form. If the entry has references or warnings
// that were not on the page, it shows them and refuses this once.
func (h *Handlers) reviewedDraft(x *Exchange) (gateway.Draft, error) {
	draft, err := h.postedDraft(x)
	if scope := x.field("scope"); err == nil && scope != "" {
		draft.Entry.Scope = scope
		_, err = h.Gateway.OpenChat(x.user, scope)
	}
	if err != nil {
		return draft, err
	}
	now := review(draft.Entry)
	if now.Mark == "" || now.Mark == x.field("reviewed") {
		return draft, x.patch(views.ReviewPanel(now))
	}
	if err := x.reveal("review", views.ReviewPanel(now)); err != nil {
		return draft, err
	}
	return draft, errUnreviewed
}

func (h *Handlers) postedDraft(x *Exchange) (gateway.Draft, error) {
	if x.field("catalog") != "" {
		return catalogDraft(x)
	}
	form, err := readEntryForm(x)
	if err != nil {
		return gateway.Draft{}, err
	} else if x.query("name") != "" {
		return h.editedDraft(x, form)
	}
	return gateway.Draft{Name: x.field("name"), Entry: form.edited, Plain: form.plain}, nil
}

func review(entry config.Entry) views.Review {
	r := views.Review{Target: entry.Target(), References: entry.References(), Warnings: entry.Warnings()}
	if len(r.References)+len(r.Warnings) > 0 {
		r.Mark = views.ID("review", fmt.Sprint(entry.Command, entry.URL, r.References, r.Warnings))
	}
	return r
}

// editedDraft changes in the saved entry only what was changed in the form, so
// that an edit made elsewhere while the form was open is not lost.
func (h *Handlers) editedDraft(x *Exchange, form *entryForm) (gateway.Draft, error) {
	saved, err := h.server(x)
	if err != nil {
		return gateway.Draft{}, err
	}
	draft := gateway.Draft{Name: saved.Name, Entry: saved.Entry, Version: saved.Version, Plain: append(form.plain, untouchedFields(form)...)}
	shown, edited, merged := reflect.ValueOf(form.shown), reflect.ValueOf(form.edited), reflect.ValueOf(&draft.Entry).Elem()
	for i := range merged.NumField() {
		if same(shown.Field(i), edited.Field(i)) {
			continue
		}
		if !same(merged.Field(i), shown.Field(i)) && !same(merged.Field(i), edited.Field(i)) {
			return draft, fault.New(fault.Conflict, "The %s setting was changed elsewhere while you were editing it. Reload the page, so that neither change is lost.", merged.Type().Field(i).Name)
		}
		merged.Field(i).Set(edited.Field(i))
	}
	return draft, nil
}

// untouchedFields are not rewritten, even if someone typed a credential into them by hand.
func untouchedFields(form *entryForm) []string {
	var fields []string
	if form.shown.OAuth.ClientSecret == form.edited.OAuth.ClientSecret {
		fields = append(fields, "oauth.clientSecret")
	}
	if slices.Equal(form.shown.Args, form.edited.Args) {
		fields = append(fields, "args")
	}
	if form.shown.URL == form.edited.URL {
		fields = append(fields, "url")
	}
	return fields
}

// same compares two values of an entry's field as the document would hold them.
func same(a, b reflect.Value) bool {
	if (a.Kind() == reflect.Slice || a.Kind() == reflect.Map) && a.Len()+b.Len() == 0 {
		return true
	}
	first, _ := json.Marshal(a.Interface())
	second, _ := json.Marshal(b.Interface())
	return slices.Equal(first, second)
}
