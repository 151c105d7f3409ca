package handlers

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mcpconsole/internal/chat"
	"mcpconsole/internal/config"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
	"mcpconsole/views"
)

// ChatSend sends what the composer holds. A command that lacks its arguments opens a form for them.
func (h *Handlers) ChatSend(x *Exchange) error {
	_, err := h.Chat.Send(x.ctx, x.user, x.chatID(), x.field("text"))
	if form, lacking := errors.AsType[*chat.Form](err); lacking {
		arguments, _ := schemaArguments(form.Schema)
		if len(arguments) > 0 {
			arguments[0].Autofocus = true
		}
		return x.openDialog(views.ChatCommand(x.chatID(), form.Command, plain.Line(form.Description, 400), arguments))
	} else if err != nil {
		return err
	}
	return x.effect("sent", "", "")
}

// ChatRun sends a command with the arguments of its form.
func (h *Handlers) ChatRun(x *Exchange) error {
	form, err := h.Chat.Form(x.ctx, x.user, x.chatID(), x.query("command"))
	if err != nil {
		return err
	}
	var values wire.Raw
	if arguments, _ := schemaArguments(form.Schema); arguments == nil {
		values, err = postedJSON(x)
	} else {
		var fields wire.Object
		fields, err = postedArguments(x, arguments)
		values = fields.Raw()
	}
	if err != nil {
		return err
	}
	if _, err := h.Chat.Send(x.ctx, x.user, x.chatID(), form.Command+" "+string(values)); err != nil {
		return err
	}
	return x.effect("sent", "", "")
}

// ChatAnswer accepts or declines a server's question.
func (h *Handlers) ChatAnswer(x *Exchange) error {
	if x.query("action") != "accept" {
		return h.Chat.Answer(x.ctx, x.user, x.chatID(), x.query("question"), nil)
	}
	return h.Chat.Answer(x.ctx, x.user, x.chatID(), x.query("question"), func(q chat.Question) (wire.Object, error) {
		values, err := postedArguments(x, questionArguments(q))
		// An empty field showed its default, so that is what the user agreed to.
		for _, property := range q.Schema.Open("properties") {
			if usual := wire.Open(property.Value).Get("default"); usual != nil && values.Get(property.Name) == nil {
				values = values.With(property.Name, usual)
			}
		}
		return values, err
	})
}

func questionArguments(q chat.Question) []views.Argument {
	arguments, _ := schemaArguments(q.Schema)
	for i, a := range arguments {
		node := q.Schema.Open("properties").Open(a.Name)
		arguments[i].Title = cmp.Or(node.Text("title"), a.Name)
		if several := choices(node.Open("items")); a.Type == "array" && several != nil {
			arguments[i].Several, arguments[i].Choices = true, several
			for _, value := range wire.Elements(node.Get("default")) {
				arguments[i].Chosen = append(arguments[i].Chosen, string(value))
			}
		}
		arguments[i].Required = a.Required && a.Default == ""
		if at := slices.IndexFunc(a.Choices, func(o views.Option) bool { return literal(wire.Raw(o.Value)) == a.Default }); at >= 0 {
			arguments[i].Description = strings.TrimSpace("If not set: " + a.Choices[at].Label + ". " + a.Description)
		}
	}
	return arguments
}

// ChatStop ends the reply that is on its way.
func (h *Handlers) ChatStop(x *Exchange) error { return h.Chat.Stop(x.ctx, x.user, x.chatID()) }

// ChatRetry asks for the last reply again.
func (h *Handlers) ChatRetry(x *Exchange) error { return h.Chat.Retry(x.ctx, x.user, x.chatID()) }

// ChatSet changes a conversation's agent or posture, or by its switch, how it is offered its tools.
func (h *Handlers) ChatSet(x *Exchange) error {
	if _, err := h.Gateway.OpenChat(x.user, x.chatID()); err != nil {
		return err
	}
	return h.Gateway.UpdateSession(x.ctx, x.user, x.chatID(), gateway.SessionOptions{
		Agent: x.query("agent"), Posture: policy.Posture(x.query("posture")),
		Disclosure: map[string]config.Disclosure{"true": config.Progressive, "false": config.Direct}[x.query("on")],
	})
}

// ChatRename asks for a title, and saves it.
func (h *Handlers) ChatRename(x *Exchange) error {
	if !x.r.PostForm.Has("name") {
		c, err := h.Chat.Read(x.ctx, x.user, x.chatID(), 0, 1)
		if err != nil {
			return err
		}
		return x.openDialog(views.ChatRename(c.ID, c.Title))
	}
	if err := h.Chat.Rename(x.ctx, x.user, x.chatID(), x.field("name")); err != nil {
		return err
	}
	return x.effect("close", "dialog", "")
}

// ChatDelete deletes a conversation.
func (h *Handlers) ChatDelete(x *Exchange) error {
	if err := h.Chat.Delete(x.ctx, x.user, x.chatID()); err != nil {
		return err
	}
	return x.redirect(views.ChatPath, "The conversation is deleted.")
}
