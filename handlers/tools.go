package handlers

import (
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// ToolList draws a server's tools.
func (h *Handlers) ToolList(x *Exchange) error {
	return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
		rows, paging := views.Paginate(s.ToolList, x.r.URL.Query(), func(tool gateway.ToolInfo) string { return itemText(tool.ItemInfo) })
		return views.ToolList(s, rows, paging), nil
	})
}

// ToolShow draws one tool, with the form that tries it.
func (h *Handlers) ToolShow(x *Exchange) error {
	return h.showServer(x, func(s gateway.ServerDetail) (views.Page, error) {
		tool, err := toolForm(s, x.query("item"))
		if err != nil {
			return views.Page{}, err
		}
		return views.ToolShow(s, tool), nil
	})
}

// ToolSwitch writes a tool into or out of its server's filter.
func (h *Handlers) ToolSwitch(x *Exchange) error {
	return h.Gateway.SetToolIncluded(x.ctx, x.user, x.query("name"), x.query("item"), x.switchedOn())
}

// ToolTry calls a tool with the form's arguments.
func (h *Handlers) ToolTry(x *Exchange) error {
	s, err := h.server(x)
	if err != nil {
		return err
	}
	tool, err := toolForm(s, x.query("item"))
	if err != nil {
		return err
	}
	return x.try(func() (wire.Reply, error) {
		arguments, err := toolArguments(x, tool)
		if err != nil {
			return wire.Reply{}, err
		}
		return h.Gateway.TryTool(x.ctx, x.user, s.Name, tool.Name, arguments)
	})
}

func toolArguments(x *Exchange, tool views.ToolForm) (wire.Raw, error) {
	if x.field("mode") == "json" {
		return postedJSON(x)
	}
	values, err := postedArguments(x, tool.Arguments)
	return values.Raw(), err
}

func toolForm(s gateway.ServerDetail, name string) (views.ToolForm, error) {
	for _, tool := range s.ToolList {
		if tool.Name == name {
			arguments, ok := schemaArguments(tool.Definition.Open("inputSchema"))
			return views.ToolForm{
				ToolInfo: tool, Arguments: arguments, RawOnly: !ok,
				InputSchema: indent(tool.Definition.Get("inputSchema")), OutputSchema: indent(tool.Definition.Get("outputSchema")),
			}, nil
		}
	}
	return views.ToolForm{}, notOffered(s, name)
}

func notOffered(s gateway.ServerDetail, name string) error {
	return fault.New(fault.NotFound, "%s does not offer %q at present.", s.Name, name)
}
