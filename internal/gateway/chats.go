package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/policy"
	"mcpconsole/internal/wire"
	"mcpconsole/store"
)

// KindChat is the kind of a conversation's session, which has no token.
const KindChat = "chat"

type (
	// ChatInfo is a conversation's title and the time of its last message.
	ChatInfo = store.Chat
	// ChatMessage is a stored message.
	ChatMessage = store.ChatMessage
)

// Chat is a conversation as opened by its owner. It is the only way to its messages.
type Chat struct {
	*Session
	gateway *Gateway
}

var errNoChat = fault.New(fault.NotFound, "There is no such conversation. It may have been deleted.")

// OpenChat finds one of the actor's own conversations. An admin cannot open another's.
func (g *Gateway) OpenChat(actor auth.User, id string) (*Chat, error) {
	s := g.sessions.get(id)
	if s == nil || s.Revoked() || s.row().Kind != KindChat || s.row().OwnerID != actor.ID {
		return nil, errNoChat
	}
	return &Chat{s, g}, nil
}

// Chats lists the actor's own conversations, the latest first.
func (g *Gateway) Chats(ctx context.Context, actor auth.User) ([]ChatInfo, error) {
	return g.store.Chats(ctx, actor.ID)
}

// EmptyChat returns a conversation of the actor's that has no message yet, so
// that its switches can be set before the first. It makes one if there is none,
// which the admin log leaves out: opening a page does that, and it grants nothing.
func (g *Gateway) EmptyChat(ctx context.Context, actor auth.User) (id string, err error) {
	err = g.change(ctx, actor, func(ctx context.Context) (string, error) {
		chats, err := g.store.Chats(ctx, actor.ID)
		if last := len(chats) - 1; err == nil && last >= 0 && chats[last].Updated.IsZero() {
			id = chats[last].ID
			return "", nil
		}
		id = auth.NewID("s")
		row := store.Session{ID: id, Kind: KindChat, OwnerID: actor.ID, Created: time.Now()}
		if err = cmp.Or(err, g.settle(&row, actor, SessionOptions{Name: "Chat " + id[2:10], Posture: policy.Guarded})); err != nil {
			return "", err
		}
		if err := g.store.AddChat(ctx, row); err != nil {
			return "", err
		}
		g.sessions.put(newSession(row, actor))
		g.changed()
		return "", nil
	})
	return id, err
}

// removeOwnServers removes the servers that were added for one session. The caller holds g.writing.
func (g *Gateway) removeOwnServers(ctx context.Context, actor auth.User, s *Session, owed revocations) error {
	others := func(server *server) bool {
		return server.Entry.Scope != s.ID || server.guest() || server.variable != ""
	}
	own := slices.DeleteFunc(slices.Clone(g.state.Load().servers), others)
	if len(own) == 0 {
		return nil
	}
	note, err := g.rewrite(ctx, actor, func(e *edit) (string, error) {
		var names []string
		own = slices.DeleteFunc(slices.Clone(e.servers), others)
		for _, server := range own {
			names = append(names, server.Name)
		}
		return "Removed the servers of " + s.row().Name + ": " + strings.Join(names, ", "), e.removeServers(own...)
	})
	if err != nil || note == "" {
		return err
	}
	g.audit(ctx, actor.Name, note)
	for _, server := range own {
		err = errors.Join(err, g.discard(ctx, server, owed))
	}
	return err
}

// Info returns the conversation's title and time.
func (c *Chat) Info(ctx context.Context) (ChatInfo, error) {
	info, err := c.gateway.store.Chat(ctx, c.ID)
	if errors.Is(err, store.ErrNotFound) {
		err = errNoChat
	}
	return info, err
}

// Rename sets the title, which no log and no other user sees.
func (c *Chat) Rename(ctx context.Context, title string) error {
	if err := checkLabel("conversation", title); err != nil {
		return err
	}
	return c.gateway.store.SetChatTitle(ctx, c.ID, title)
}

// Messages returns, oldest first, the last limit messages up to a position. Zero sets no bound.
func (c *Chat) Messages(ctx context.Context, upTo, limit int) ([]ChatMessage, error) {
	return c.gateway.store.ChatMessages(ctx, c.ID, upTo, limit)
}

// Put adds or replaces messages, all or none.
func (c *Chat) Put(ctx context.Context, messages []ChatMessage) error {
	c.usedAt.Store(time.Now().UnixMilli())
	c.unsaved.Store(true)
	return c.gateway.store.PutChatMessages(ctx, c.ID, messages)
}

// ChatTool is what the model loop needs to know of a tool besides its listing.
type ChatTool struct {
	Description string
	Schema      wire.Object
	// Parallel is set if its server takes calls side by side.
	Parallel bool
	// Doubtful is set if common model APIs reject its schema.
	Doubtful bool
}

// Tool describes a tool that the conversation may use, by its exposed name.
func (c *Chat) Tool(name string) (ChatTool, bool) {
	v := c.gateway.viewOf(c.Session)
	it := v.tools.byName[name]
	if it == nil || !v.lists(it) {
		return ChatTool{}, false
	}
	parallel := it.offer.Entry.Parallel
	return ChatTool{it.definition.Text("description"), it.definition.Open("inputSchema"), parallel != nil && *parallel, len(it.tool.Warnings()) > 0}, true
}

// ExposedName completes a bare name that only one of the conversation's tools has. Any other stays as it is.
func (c *Chat) ExposedName(name string) string {
	if v := c.gateway.viewOf(c.Session); v.tools.byName[name] == nil {
		if found := v.lookUp(v.library().usable, name); len(found) == 1 && !found[0].prompt {
			return found[0].exposed
		}
	}
	return name
}

// Schema writes a skill's arguments as a tool's input schema.
func (k Skill) Schema() wire.Raw { return schemaOf(k.Arguments) }

// ApprovalPeer is a Peer that shows approvals itself, and so needs no progress about them.
type ApprovalPeer interface {
	// Held gives the id of the approval that the call waits for, and an empty one once it is allowed.
	Held(id string)
}
