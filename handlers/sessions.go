package handlers

import (
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/gateway"
	"mcpconsole/internal/policy"
	"mcpconsole/views"
)

// SessionList draws the sessions that the user oversees.
func (h *Handlers) SessionList(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		chats, err := h.Chat.List(x.ctx, x.user)
		titles := map[string]string{}
		for _, one := range chats {
			titles[one.ID] = one.Title
		}
		var sessions []views.Session
		for _, s := range h.Gateway.Sessions(x.user) {
			// Merely opening Chat makes a session, which is not worth a row until it has a message.
			if s.Kind != gateway.KindChat || !s.Used.IsZero() {
				sessions = append(sessions, views.Session{SessionInfo: s, Title: titles[s.ID]})
			}
		}
		rows, paging := views.Paginate(sessions, x.r.URL.Query(), func(s views.Session) string {
			return strings.Join([]string{s.Title, s.Name, s.Owner, s.Client, s.Agent, s.Audience, s.Posture}, " ")
		})
		return views.SessionList(rows, paging, x.user.IsAdmin()), err
	})
}

// showSession shows a page about the session that the URL names.
func (h *Handlers) showSession(x *Exchange, draw func(views.Session) (views.Page, error)) error {
	return h.show(x, func() (views.Page, error) {
		s, err := h.Gateway.Session(x.user, x.r.PathValue("session"))
		if err != nil {
			return views.Page{}, err
		}
		return draw(views.Session{SessionInfo: s, OwnChat: s.Kind == gateway.KindChat && s.OwnerID == x.user.ID})
	})
}

// SessionTools draws a session's Tool access.
func (h *Handlers) SessionTools(x *Exchange) error {
	return h.showSession(x, func(s views.Session) (views.Page, error) {
		servers, err := h.Gateway.SessionTools(x.user, s.ID)
		panel := views.ToolPanel{SessionID: s.ID, Servers: servers, Admin: x.user.IsAdmin(), Path: views.SessionURL(s.ID, ""), Query: x.r.URL.Query()}
		if s.OwnerID == x.user.ID {
			panel.SignIn = h.wantedLogins(x)
		}
		return views.SessionTools(s, panel), err
	})
}

// SessionSwitch turns a server or a tool on or off for a session.
func (h *Handlers) SessionSwitch(x *Exchange) error {
	switched, err := h.Gateway.SetSwitch(x.ctx, x.user, x.r.PathValue("session"), x.query("server"), x.query("tool"), x.switchedOn())
	if err != nil || switched.Warning == "" {
		return err
	}
	return x.toast(views.Warn, switched.Warning)
}

// SessionExplain draws every layer's verdict on the tool that the user has typed.
func (h *Handlers) SessionExplain(x *Exchange) error {
	return h.showSession(x, func(s views.Session) (views.Page, error) {
		tool := strings.TrimSpace(x.query("q"))
		e, err := h.Gateway.Explain(x.ctx, x.user, s.ID, tool)
		if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Invalid) {
			return views.Explain(s, tool, e, err, x.user.IsAdmin()), nil
		}
		return views.Explain(s, tool, e, nil, x.user.IsAdmin()), err
	})
}

// SessionSettings draws the form of a session's settings.
func (h *Handlers) SessionSettings(x *Exchange) error {
	return h.showSession(x, func(s views.Session) (views.Page, error) {
		return views.SessionSettings(s, h.Gateway.SessionChoices(s.Role)), nil
	})
}

// SessionSave changes a session's settings.
func (h *Handlers) SessionSave(x *Exchange) error {
	err := h.Gateway.UpdateSession(x.ctx, x.user, x.r.PathValue("session"), gateway.SessionOptions{
		Name: x.field("name"), Agent: x.field("agent"), Audience: config.Audience(x.field("audience")),
		Posture: policy.Posture(x.field("posture")), Sandboxed: new(x.field("sandboxed") != ""),
	})
	if err != nil {
		return err
	}
	return x.toast(views.OK, "Saved. It applies from the session’s next call.")
}

// SessionRevoke deletes a session.
func (h *Handlers) SessionRevoke(x *Exchange) error {
	if err := h.Gateway.RevokeSession(x.ctx, x.user, x.r.PathValue("session")); err != nil {
		return err
	}
	return x.redirect(views.SessionsPath, "The session is revoked.")
}
