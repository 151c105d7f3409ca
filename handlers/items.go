package handlers

import (
	"slices"

	"github.com/yosida95/uritemplate/v3"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// ItemList draws a server's resources or its prompts.
func (h *Handlers) ItemList(kind views.ItemKind) func(*Exchange) error {
	return func(x *Exchange) error {
		return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
			rows, paging := views.Paginate(items(s, kind), x.r.URL.Query(), itemText)
			return views.ItemList(s, kind, rows, paging), nil
		})
	}
}

// ItemShow draws one resource or prompt, with the form that fetches it.
func (h *Handlers) ItemShow(kind views.ItemKind) func(*Exchange) error {
	return func(x *Exchange) error {
		return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
			item, err := findItem(s, kind, x.query("item"))
			return views.ItemShow(s, kind, item, itemArguments(item), indent(item.Definition.Raw())), err
		})
	}
}

// ResourceRead reads a resource, or a template with the form's values.
func (h *Handlers) ResourceRead(x *Exchange) error {
	return h.tryItem(x, views.Resources, func(item gateway.ItemInfo, arguments wire.Object) (wire.Reply, error) {
		uri, err := expand(item, arguments)
		if err != nil {
			return wire.Reply{}, err
		}
		return h.Gateway.TryResource(x.ctx, x.user, x.query("name"), uri)
	})
}

// PromptTry gets a prompt with the form's arguments.
func (h *Handlers) PromptTry(x *Exchange) error {
	return h.tryItem(x, views.Prompts, func(item gateway.ItemInfo, arguments wire.Object) (wire.Reply, error) {
		return h.Gateway.TryPrompt(x.ctx, x.user, x.query("name"), item.Name, arguments.Raw())
	})
}

func (h *Handlers) tryItem(x *Exchange, kind views.ItemKind, request func(gateway.ItemInfo, wire.Object) (wire.Reply, error)) error {
	s, err := h.server(x)
	if err != nil {
		return err
	}
	item, err := findItem(s, kind, x.query("item"))
	if err != nil {
		return err
	}
	arguments, err := postedArguments(x, itemArguments(item))
	if err != nil {
		return err
	}
	return x.try(func() (wire.Reply, error) { return request(item, arguments) })
}

func items(s gateway.ServerDetail, kind views.ItemKind) []gateway.ItemInfo {
	if kind == views.Prompts {
		return s.Prompts
	}
	return slices.Concat(s.Templates, s.Resources)
}

func findItem(s gateway.ServerDetail, kind views.ItemKind, name string) (gateway.ItemInfo, error) {
	for _, item := range items(s, kind) {
		if item.Name == name {
			return item, nil
		}
	}
	return gateway.ItemInfo{}, notOffered(s, name)
}

// itemText is what a search looks in.
func itemText(item gateway.ItemInfo) string {
	return item.Name + " " + item.Exposed + " " + item.Definition.Text("title") + " " + item.Definition.Text("description")
}

// itemArguments are a prompt's arguments, or a template's variables.
func itemArguments(item gateway.ItemInfo) (arguments []views.Argument) {
	for _, raw := range wire.Elements(item.Definition.Get("arguments")) {
		a := wire.Open(raw)
		arguments = append(arguments, views.Argument{Name: a.Text("name"), Description: a.Text("description"), Type: "string", Required: wire.IsTrue(a.Get("required"))})
	}
	if template, err := uritemplate.New(item.Definition.Text("uriTemplate")); err == nil {
		for _, name := range template.Varnames() {
			arguments = append(arguments, views.Argument{Name: name, Type: "string"})
		}
	}
	return arguments
}

// expand returns a resource's URI, or fills in a template's.
func expand(item gateway.ItemInfo, arguments wire.Object) (string, error) {
	if item.Definition.Get("uriTemplate") == nil {
		return item.Name, nil
	}
	template, err := uritemplate.New(item.Name)
	if err != nil {
		return "", fault.New(fault.Invalid, "The server's URI template is malformed: %v", err)
	}
	values := uritemplate.Values{}
	for _, argument := range arguments {
		values.Set(argument.Name, uritemplate.String(wire.Text(argument.Value)))
	}
	return template.Expand(values)
}
