package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/wire"
)

// Draft is an entry to probe or to save. It may hold secrets in the clear, and
// masks that stand for the saved entry's values.
type Draft struct {
	Name  string       `json:"name"`
	Entry config.Entry `json:"entry"`
	// Written is Entry as a client wrote it, if one did. Its unknown keys are saved too.
	Written wire.Raw `json:"-"`
	// Plain lists the fields, such as "env.REGION", to keep out of the secret store.
	Plain []string `json:"plain,omitempty"`
	// Version is ServerDetail's when editing, and empty when adding.
	Version string `json:"version,omitempty"`
	// Again lets an add replace an entry of that name, which keeps its enabled
	// state and whatever restrictions the draft does not set.
	Again bool `json:"again,omitzero"`
	// Patch, if set, takes the place of Entry: it changes some keys of the saved one.
	Patch *config.Patch `json:"patch,omitzero"`
	// GrantAll opens a new server to every audience.
	GrantAll bool `json:"grantAll,omitzero"`
}

// versionOf is keyed, as the value may hold a guessable secret.
func (g *Gateway) versionOf(value any) string {
	mac := hmac.New(sha256.New, g.store.DeriveKey("entry versions"))
	text, isText := value.([]byte)
	if !isText {
		text = wire.Encode(value)
	}
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// complete checks a draft against the document, and fills in what its masks stand for.
func (g *Gateway) complete(st *state, draft Draft) (name string, entry config.Entry, err error) {
	st, name = st.asWritten(), strings.TrimSpace(draft.Name)
	var previous config.Entry
	switch saved, missing := st.server(name); {
	case missing != nil && draft.Patch != nil:
		return "", entry, missing
	case missing != nil && draft.Version != "":
		return "", entry, fault.New(fault.Conflict, "%s was removed while you were editing it.", name)
	case missing != nil:
		if err := config.ValidName(name); err != nil {
			return "", entry, fault.Field("name", "%w", err)
		}
	case saved.guest(), saved.variable != "":
		_, err := st.ownServer(name)
		return "", entry, err
	case draft.Patch != nil:
		entry, err = draft.Patch.Apply(*saved.Entry)
		return saved.Name, entry, err
	case draft.Version == "" && !draft.Again:
		return "", entry, &fault.Error{Code: fault.Conflict, Field: "name", Message: "There is already a server named " + saved.Name + "."}
	case draft.Version != "" && draft.Version != g.versionOf(saved.Entry):
		return "", entry, fault.New(fault.Conflict, "%s was changed while you were editing it. Load it again, so that neither change is lost.", saved.Name)
	default:
		name, previous = saved.Name, *saved.Entry
	}
	if entry, err = draft.Entry.Unmasked(previous); err != nil {
		return "", entry, err
	}
	if draft.Again {
		keepRestrictions(&entry, &previous)
	}
	return name, entry, entry.Validate()
}

// keepRestrictions makes sure that adding a server again never opens it wider by omission.
func keepRestrictions(entry, previous *config.Entry) {
	if entry.Enabled == nil {
		entry.Enabled = previous.Enabled
	}
	if entry.Prefix == nil {
		entry.Prefix = previous.Prefix
	}
	if entry.Approval == "" {
		entry.Approval = previous.Approval
	}
	if entry.Scope == "" {
		entry.Scope = previous.Scope
	}
	if len(entry.ToolFilter.Include) == 0 {
		entry.ToolFilter.Include = previous.ToolFilter.Include
	}
	if len(entry.ToolFilter.Exclude) == 0 {
		entry.ToolFilter.Exclude = previous.ToolFilter.Exclude
	}
	if entry.Parallel == nil {
		entry.Parallel = previous.Parallel
	}
	if entry.Sharing == "" {
		entry.Sharing = previous.Sharing
	}
	entry.Pin = entry.Pin || previous.Pin
}

// SaveServer adds or changes a server, moving its secrets to the store. It does
// not probe. The warnings are for the admin to see now.
func (g *Gateway) SaveServer(ctx context.Context, actor auth.User, draft Draft) (warnings []string, err error) {
	if node, _ := config.NodeOf(draft.Name); node != "" && draft.Patch != nil && draft.Patch.OnlyPins() {
		return nil, g.switchOnNode(ctx, actor, config.PinnedOnNodes, draft.Name, draft.Patch.Set.Pin)
	}
	err = g.editDocument(ctx, actor, func(e *edit) (string, error) {
		name, entry, err := g.complete(e.state, draft)
		if err != nil {
			return "", err
		}
		if warnings = entry.Warnings(); draft.Patch != nil {
			draft.Plain = e.doc.Server(name).Entry.ValueFields() // what is in the file by choice stays there
		}
		if err = e.putServer(name, entry, draft.Plain); err == nil && draft.Written != nil {
			e.text, err = config.PutUnknown(e.text, name, draft.Written, draft.Version != "")
		}
		if err != nil {
			return "", asInvalid(err)
		}
		switch {
		case e.doc.Server(name) != nil:
			if draft.GrantAll {
				warnings = append(warnings, name+" was added before, so its grants are kept as they were")
			}
			return sentence("Edited the server %s", name)
		case draft.GrantAll:
			e.text, err = grantAll(e.text, e.doc.Policy.Clone(), name)
			return "Added the server " + name + " for every audience", err
		}
		return sentence("Added the server %s", name)
	})
	return warnings, err
}
