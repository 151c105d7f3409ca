package chat

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/wire"
)

var capabilities = wire.Raw(`{"elicitation":{"form":{},"url":{}}}`)

// runCalls keeps the model's order. Only neighbours whose servers allow it run together.
func (t *turn) runCalls(ctx context.Context, calls []Message) error {
	alone := func(m Message) bool {
		tool, _ := t.chat.Tool(m.Call.Name)
		return !tool.Parallel
	}
	for len(calls) > 0 {
		count := slices.IndexFunc(calls, alone)
		if count < 0 {
			count = len(calls)
		}
		count = max(count, 1)
		var together errgroup.Group
		for _, m := range calls[:count] {
			together.Go(func() error { return t.runCall(ctx, m) })
		}
		if err := together.Wait(); err != nil {
			return err
		}
		calls = calls[count:]
	}
	return nil
}

// runCall makes one call. If the turn ends first, the message is left open.
func (t *turn) runCall(ctx context.Context, m Message) error {
	if over(ctx) {
		return nil
	}
	arguments := argumentsOf(m.Call)
	switch {
	case arguments == nil:
		m.Problem = "The arguments are not one JSON object."
	case !m.Call.ByHand && t.inDoubt(m.Call):
		m.Problem = "The same call was cut short in this turn and may have run, so it was not repeated. It can be made again after a new message."
	}
	if m.State = Running; m.Problem != "" {
		m.State = NotRun
	}
	if err := t.put(ctx, m); err != nil || m.State == NotRun {
		return err
	}
	model, _ := t.gateway.Model() // a tool can be run by hand without one
	began, room := time.Now(), cmp.Or(model.ResultBytes, config.DefaultResultBytes)
	var reply wire.Reply
	if m.Call.Name == readOnTool.Function.Name {
		reply = readOn(t.snapshot(), wire.Open(arguments), room)
	} else {
		reply = t.relay(ctx, m, arguments)
	}
	failed := reply.Error != nil || wire.IsTrue(wire.Open(reply.Result).Get("isError"))
	if failed && over(ctx) {
		return nil
	}
	m.Call.Result, m.Call.Error, m.Call.TookUs = reply.Result, reply.Error, time.Since(began).Microseconds()
	if m.State = Done; failed {
		m.State, m.Call.Refused = Failed, t.snapshot()[m.ID-1].Call.Approval != ""
	}
	if m.Call.Method == wire.CallTool && m.Call.Name != readOnTool.Function.Name && len(m.Call.ResultText()) > room {
		m.Call.Shown = room
	}
	return t.put(ctx, m)
}

func (t *turn) relay(ctx context.Context, m Message, arguments wire.Raw) wire.Reply {
	caller := &gateway.Caller{Session: t.chat.ID, Capabilities: capabilities, Peer: peer{t, m.ID}}
	if m.Call.Method == wire.GetPrompt {
		values := map[string]string{}
		for _, argument := range wire.Open(arguments) {
			values[argument.Name] = wire.Text(argument.Value)
		}
		text, err := t.gateway.LoadSkill(ctx, t.chat.Session, m.Call.Name, values, caller)
		if err != nil {
			text = fault.From(err).Message
		}
		return wire.ToolText(text, err != nil)
	}
	return t.gateway.Relay(ctx, t.chat.Session, gateway.Request{
		Method: wire.CallTool, Caller: caller,
		Params: wire.Object{
			{Name: "name", Value: wire.Quote(m.Call.Name)},
			{Name: "arguments", Value: arguments},
			{Name: "_meta", Value: wire.Object{{Name: "progressToken", Value: wire.Raw(strconv.Itoa(m.ID))}}.Raw()},
		},
	})
}

// argumentsOf returns a call's arguments on one line, or nil unless they are
// one object with no name twice, which an approver and a server could read differently.
func argumentsOf(call Call) wire.Raw {
	arguments := wire.Raw(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	if !arguments.IsValid() || arguments.Kind() != '{' || arguments.Compact() != nil {
		return nil
	}
	return arguments
}

// inDoubt reports whether the same call, since the user last spoke, has an unknown outcome.
func (t *turn) inDoubt(call Call) bool {
	canonical := func(c Call) string {
		arguments := argumentsOf(c)
		_ = arguments.Canonicalize() // what is not JSON stays empty
		return string(arguments)
	}
	for _, m := range slices.Backward(t.snapshot()) {
		if m.Role == User {
			break
		}
		if (m.State == Stopped || m.State == Interrupted) && m.Call.Name == call.Name && canonical(m.Call) == canonical(call) {
			return true
		}
	}
	return false
}
