package gateway

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcpconsole/internal/plain"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// open serves the names that begin with mcp__, and runs any other request as it is.
func (c *relayed) open(ctx context.Context) wire.Reply {
	name := c.req.Params.Text("name")
	if !strings.HasPrefix(name, "mcp__") || c.req.Method != wire.CallTool && c.req.Method != wire.GetPrompt || c.session.Revoked() {
		return c.run(ctx)
	}
	v, arguments := c.gateway.settledView(ctx, c.session), c.req.Params.Open("arguments")
	switch {
	case c.req.Method == wire.GetPrompt:
		if found := v.lookUp(v.library().skills, name); len(found) == 1 {
			c.redirect(wire.GetPrompt, found[0].exposed)
		}
	case name == listTools:
		return c.list(c.gateway.relistedView(ctx, c.session), arguments)
	case name == describeTools:
		return c.describe(v, arguments)
	case name == useTool:
		return c.use(ctx, v, arguments)
	}
	return c.run(ctx)
}

func (c *relayed) redirect(method, name string) {
	c.req.Method, c.req.Params = method, c.req.Params.With("name", wire.Quote(name))
	c.row.Method, c.row.Name = method, plain.Cut(name, maxQuotedName)
}

// use becomes the request that it stands for. So the decision, the approval and
// the call log each see that request once, under its own name.
func (c *relayed) use(ctx context.Context, v *view, arguments wire.Object) wire.Reply {
	name := arguments.Text("toolName")
	toolArgs, isObject := objectIn(arguments.Get("toolArgs"))
	if stray := arguments.Without("toolName", "toolArgs"); name == "" || !isObject || len(stray) > 0 {
		// Running a tool without arguments that were put in the wrong place could do harm.
		return c.stop(store.Errored, `Give {"toolName": "…", "toolArgs": {…}}, with all of the tool's arguments inside toolArgs. Nothing was run.`)
	}
	var e *entry
	// The exact name of a denied tool is refused, and never taken for another's bare name.
	if it := v.tools.byName[name]; it == nil || v.lists(it) {
		found := v.lookUp(v.library().usable, name)
		if len(found) > 1 {
			return c.stop(store.Errored, ambiguity(name, found)+" Nothing was run.")
		} else if len(found) == 1 {
			e, name = found[0], found[0].exposed
		}
	}
	if c.req.Params = c.req.Params.With("arguments", toolArgs); e != nil && e.prompt {
		c.redirect(wire.GetPrompt, name)
	} else {
		c.redirect(wire.CallTool, name)
	}

	reply := c.run(ctx)
	switch answered := c.row.Outcome == store.OK || c.row.Outcome == store.Errored; {
	case !answered && reply.Error != nil && c.row.Server == "":
		return wire.ToolText(strings.TrimSuffix(reply.ErrorMessage(), ".")+". "+c.directions(name), true)
	case !answered && reply.Error != nil:
		return wire.ToolText(reply.ErrorMessage(), true)
	case !answered || e == nil || reply.NeedsInput():
		return reply
	case e.prompt && reply.Error == nil:
		reply = wire.Result(wire.Object{{Name: "content", Value: wire.Array(promptContent(reply))}})
	}
	return e.advise(toolArgs, reply)
}

// objectIn reads toolArgs, which some models leave out or send as JSON in a string.
func objectIn(given wire.Raw) (object wire.Raw, ok bool) {
	switch {
	case wire.IsNull(given):
		return wire.Raw("{}"), true
	case given.Kind() != '"':
		return given, given.Kind() == '{'
	}
	// It has to pass the checks that it would have met as part of the request.
	object = wire.Raw(wire.Text(given))
	_, err := wire.ParseStrict(wire.Request(nil, wire.CallTool, wire.Object{{Name: "arguments", Value: object}}))
	return object, err == nil && object.IsValid() && object.Kind() == '{'
}

// advise adds the schema to the server's answer if the arguments did not fit.
// Only the server can refuse them, as many accept more than their schemas say.
func (e *entry) advise(arguments wire.Raw, reply wire.Reply) wire.Reply {
	checker := e.checker()
	advice := checker.Check(arguments)
	switch failed := reply.Error != nil || wire.IsTrue(reply.Fields.Get("isError")); {
	case advice != "" && failed:
		advice = "The arguments do not fit the tool's schema: " + advice + "."
	case advice != "":
		advice = "The server ran the call, but the arguments do not fit the tool's schema: " + advice + "."
	case reply.Code() == jsonrpc.CodeInvalidParams, failed && checker == nil:
		advice = "The arguments may be at fault."
	default:
		return reply
	}
	if reply.Error != nil {
		reply = wire.ToolText(reply.ErrorMessage(), true)
	}
	note := wire.TextBlock(fmt.Sprintf("%s\nThe input schema of %s: %s", advice, e.name, e.inputSchema()))
	content := append(wire.Elements(reply.Fields.Get("content")), note)
	return wire.Result(reply.Fields.With("content", wire.Array(content)))
}
