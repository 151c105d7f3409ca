package gateway

import (
	"context"
	"maps"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/plain"
	"mcpconsole/internal/policy"
)

// PolicyChange replaces the parts of the policy that it sets. A nil agent or role is removed.
type PolicyChange struct {
	Tools       *config.ToolRules                        `json:"tools,omitzero"`
	Audiences   map[config.Audience]config.AudienceRules `json:"audiences,omitempty"`
	Agents      map[string]*config.Agent                 `json:"agents,omitempty"`
	Roles       map[string]*config.Role                  `json:"roles,omitempty"`
	Permissions []policy.Permission                      `json:"permissions,omitempty"`
	// Sharing answers PolicyPreview.AskSharing, by server.
	Sharing map[string]config.Sharing `json:"sharing,omitempty"`
	// Version, if set, is the one of Access that the change was made against.
	Version string `json:"version,omitempty"`
	// Reviewed, if set, is the PolicyPreview.Hash that the admin saw.
	Reviewed string `json:"reviewed,omitempty"`
}

// PreviewPolicy says what a change would do, and saves nothing.
func (g *Gateway) PreviewPolicy(actor auth.User, change PolicyChange) (PolicyPreview, error) {
	if err := requireAdmin(actor); err != nil {
		return PolicyPreview{}, err
	}
	_, preview, err := g.draftPolicy(g.currentIndex(), change)
	return preview, err
}

// ErrNotReviewed refuses a change that would no longer do what its preview showed.
var ErrNotReviewed = fault.New(fault.Conflict, "The change would no longer do what was shown, so it was not saved. Look at it again.")

// ChangePolicy saves a change, and says what it did.
func (g *Gateway) ChangePolicy(ctx context.Context, actor auth.User, change PolicyChange) (preview PolicyPreview, err error) {
	err = g.editDocument(ctx, actor, func(e *edit) (string, error) {
		var text []byte
		if text, preview, err = g.draftPolicy(g.currentIndex(), change); err != nil {
			return "", err
		}
		if change.Reviewed != "" && change.Reviewed != preview.Hash {
			return "", ErrNotReviewed
		}
		e.text = text
		return "Changed " + plain.Cut(strings.Join(preview.Edits, "; "), 1000), nil
	})
	return preview, err
}

func (g *Gateway) draftPolicy(ix *index, change PolicyChange) (text []byte, preview PolicyPreview, err error) {
	if change.Version != "" && change.Version != g.versionOf(ix.doc.Policy) {
		return nil, preview, fault.New(fault.Conflict, "The policy was changed while you were editing it. Open it again, so that neither change is lost.")
	}
	next, err := change.over(ix)
	if err != nil {
		return nil, preview, err
	}
	if text, err = config.PutPolicy(ix.doc.Text, next); err != nil {
		return nil, preview, asInvalid(err)
	}
	doc, err := parseDocument(text)
	if err != nil {
		return nil, preview, asInvalid(err)
	}
	preview = g.compare(ix, g.layOut(doc, ix.files))
	for _, name := range slices.Sorted(maps.Keys(change.Sharing)) {
		s, err := ix.asWritten().ownServer(name)
		if err != nil {
			return nil, preview, err
		}
		entry := s.Entry.Clone()
		if entry.Sharing = change.Sharing[name]; entry.Sharing == s.Entry.Sharing {
			continue
		} else if err := entry.Validate(); err != nil {
			return nil, preview, err
		} else if text, err = config.PutServer(text, s.Name, entry); err != nil {
			return nil, preview, asInvalid(err)
		}
		preview.Edits = append(preview.Edits, "mcp.servers."+s.Name+".sharing to "+string(entry.Sharing))
		preview.AskSharing = slices.DeleteFunc(preview.AskSharing, func(asked string) bool { return asked == s.Name })
	}
	return text, preview, nil
}

// over returns the policy with the change laid over it.
func (change PolicyChange) over(ix *index) (config.Policy, error) {
	next := ix.doc.Written().Policy.Clone()
	if change.Tools != nil {
		next.Tools = *change.Tools
	}
	for audience, rules := range change.Audiences {
		next.Audiences[config.Audience(strings.ToLower(string(audience)))] = rules
	}
	replace(next.Agents, change.Agents)
	replace(next.Roles, change.Roles)
	for _, p := range change.Permissions {
		o, err := ix.governed(p.Server)
		if err != nil {
			return next, err
		}
		audience := config.Audience(strings.ToLower(string(p.Audience)))
		rules, known := next.Audiences[audience]
		if !known {
			return next, fault.Field("audience", "The audience is personal, team or public.")
		}
		if err := p.Apply(&rules, &o.Server, o.targets()); err != nil {
			return next, err
		}
		next.Audiences[audience] = rules
	}
	return next, nil
}

func replace[T any](byName map[string]T, changes map[string]*T) {
	for name, value := range changes {
		if name = strings.ToLower(name); value == nil {
			delete(byName, name)
		} else {
			byName[name] = *value
		}
	}
}

func grantAll(text []byte, next config.Policy, server string) ([]byte, error) {
	for audience, rules := range next.Audiences {
		if err := (policy.Permission{Every: true}).Apply(&rules, &policy.Server{Name: server}, nil); err != nil {
			return nil, err
		}
		next.Audiences[audience] = rules
	}
	text, err := config.PutPolicy(text, next)
	return text, asInvalid(err)
}
