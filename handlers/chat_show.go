package handlers

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"mcpconsole/internal/gateway"
	"mcpconsole/views"
)

const (
	// shownMessages is how many of a conversation's last messages a page starts with.
	shownMessages = 100
	// chatRest lets the words that arrive together share a patch.
	chatRest = 50 * time.Millisecond
)

func (x *Exchange) chatID() string { return x.r.PathValue("chat") }

// ChatNew leads to a conversation with no message yet.
func (h *Handlers) ChatNew(x *Exchange) error {
	id, err := h.Gateway.EmptyChat(x.ctx, x.user)
	if err != nil {
		return err
	}
	return x.redirect(views.ChatURL(id, ""), "")
}

// ChatShow draws a conversation.
func (h *Handlers) ChatShow(x *Exchange) error {
	last, _ := strconv.Atoi(x.query("last"))
	thread := &threadCache{}
	return h.showChat(x, max(last, shownMessages), func(c views.Chat) (views.Page, error) {
		whole, current, err := thread.draw(x, c, h.Gateway.Approvals(x.user))
		page := views.ChatPage(c, whole, current)
		page.Rest = chatRest
		return page, err
	})
}

// ChatTools draws a conversation's Tool access.
func (h *Handlers) ChatTools(x *Exchange) error {
	return h.showChat(x, 1, func(c views.Chat) (views.Page, error) {
		return views.ChatTools(c, views.ToolPanel{SessionID: c.ID, Servers: c.Servers, Admin: c.Admin, SignIn: c.SignIn, Path: x.r.URL.Path, Query: x.r.URL.Query()}), nil
	})
}

func (h *Handlers) showChat(x *Exchange, last int, draw func(views.Chat) (views.Page, error)) error {
	// Connectors take a decision for every tool, too many to make again for each word of a reply.
	changed, stop := h.Gateway.Watch()
	defer stop()
	var connectors views.Connectors
	var readAt time.Time
	return h.show(x, func() (_ views.Page, err error) {
		c := views.Chat{Admin: x.user.IsAdmin(), Model: h.Gateway.ModelName(), Query: x.query("chats")}
		if c.Conversation, err = h.Chat.Read(x.ctx, x.user, x.chatID(), 0, last); err != nil {
			return views.Page{}, err
		}
		select {
		case <-changed:
			readAt = time.Time{}
		default:
		}
		if time.Since(readAt) > time.Second {
			if connectors, err = h.connectors(x); err != nil {
				return views.Page{}, err
			}
			readAt = time.Now()
		}
		all, err := h.Chat.List(x.ctx, x.user)
		if err != nil {
			return views.Page{}, err
		}
		c.Connectors, c.All = connectors, views.Matching(all, c.Query, func(one gateway.ChatInfo) string { return one.Title })
		return draw(c)
	}, func() (<-chan struct{}, func()) { return h.Chat.Watch(x.user) })
}

func (h *Handlers) connectors(x *Exchange) (views.Connectors, error) {
	session, sessionErr := h.Gateway.Session(x.user, x.chatID())
	servers, serversErr := h.Gateway.SessionTools(x.user, x.chatID())
	disclosure, disclosureErr := h.Gateway.Disclosure(x.user, x.chatID())
	// What the conversation cannot have comes last.
	slices.SortStableFunc(servers, func(a, b gateway.SessionServer) int { return cmp.Compare(min(len(a.Locked), 1), min(len(b.Locked), 1)) })
	c := views.Connectors{Session: session, Servers: servers, Disclosure: disclosure, Agents: h.Gateway.SessionChoices(x.user.Role).Agents}
	c.SignIn = h.wantedLogins(x)
	return c, cmp.Or(sessionErr, serversErr, disclosureErr)
}

// wantedLogins names the servers that the user can and should sign in to.
func (h *Handlers) wantedLogins(x *Exchange) (servers []string) {
	for _, login := range h.Gateway.Logins(x.user) {
		if !login.SignedIn || len(login.Wanted) > 0 {
			servers = append(servers, login.Server)
		}
	}
	return servers
}

// ChatSuggest answers with the commands that match what is being typed.
func (h *Handlers) ChatSuggest(x *Exchange) error {
	suggestions, err := h.Chat.Suggest(x.ctx, x.user, x.chatID(), x.query("typed"))
	if err != nil {
		return err
	}
	return x.render(http.StatusOK, views.Suggestions(suggestions))
}

// ChatAddServer draws the Add form for a conversation.
func (h *Handlers) ChatAddServer(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		_, err := h.Gateway.OpenChat(x.user, x.chatID())
		return views.ChatAddServer(x.chatID(), views.ServerForm{RedirectURI: h.Gateway.RedirectURI()}), err
	})
}
