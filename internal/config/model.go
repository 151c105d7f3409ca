package config

import (
	"cmp"
	"net/url"
	"strings"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

// What a Model has where it sets nothing.
const (
	DefaultMaxSteps    = 25
	DefaultResultBytes = 20000
)

// ModelKeyPrefix begins the name of a model's key. A server's secrets begin with its name in lower case, so none does.
const ModelKeyPrefix = "MODEL_KEY."

// Model is the document's model section: the OpenAI-compatible endpoint that chat uses.
type Model struct {
	BaseURL string `json:"baseUrl,omitempty"`
	Name    string `json:"name,omitempty"`
	APIKey  string `json:"apiKey,omitempty"`
	// Instructions are added to every conversation's system message.
	Instructions string `json:"instructions,omitempty"`
	// MaxSteps bounds the model's requests in one turn.
	MaxSteps int `json:"maxSteps,omitzero"`
	// ResultBytes is how much of a tool's result the model gets at a time.
	ResultBytes int `json:"resultBytes,omitzero"`
	// TextOnly keeps the pictures that tools return from the model.
	TextOnly bool `json:"textOnly,omitzero"`
}

// IsSet reports whether the document names a model at all.
func (m Model) IsSet() bool { return m.BaseURL != "" || m.Name != "" }

// Validate checks all that can be checked without resolving references.
func (m Model) Validate() error {
	u, err := url.Parse(m.BaseURL)
	switch {
	case hasReference(m.BaseURL):
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return fault.Field("baseUrl", "Give the endpoint's URL, starting with http:// or https://.")
	case u.User != nil || u.RawQuery != "":
		return fault.Field("baseUrl", "The URL takes no password and no query. A key goes in the API key.")
	case strings.HasSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"):
		return fault.Field("baseUrl", "Leave out /chat/completions, which the console adds.")
	}
	if m.Name == "" {
		return fault.Field("name", "Give the model's name, as the endpoint spells it.")
	}
	return nil
}

// Masked returns a copy of m that is safe to show.
func (m Model) Masked() Model {
	if !onlyReference(m.APIKey) {
		m.APIKey = Mask
	}
	return m
}

// Unmasked undoes previous.Masked. A key that was not typed again stays with its endpoint's origin.
func (m Model) Unmasked(previous Model) (Model, error) {
	if m.APIKey == "" || m.APIKey != previous.Masked().APIKey {
		if holdsMask(m.APIKey) {
			return m, fault.Field("apiKey", "Enter the whole key again.")
		}
		return m, nil
	}
	if origin(m.BaseURL) != origin(previous.BaseURL) {
		return m, fault.Field("apiKey", "The saved key belongs to another endpoint. Enter this one's key, or empty the field.")
	}
	m.APIKey = previous.APIKey
	return m, nil
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return address
	}
	return strings.ToLower(u.Scheme + "://" + u.Host)
}

// ExtractKey puts a reference in place of a literal key, and returns the secret to store.
func (m Model) ExtractKey() (_ Model, name, key string) {
	if m.APIKey == "" || hasReference(m.APIKey) {
		return m, "", ""
	}
	// Each origin has a secret of its own, so restoring a revision cannot send one provider another's key.
	_, host, _ := strings.Cut(origin(m.BaseURL), "://")
	name, key = ModelKeyPrefix+url.QueryEscape(host), unescape(m.APIKey)
	m.APIKey = "${secret:" + name + "}"
	return m, name, key
}

// ResolveModel fills in a model's references and defaults.
func (d *Document) ResolveModel(m Model, src Sources) (Model, error) {
	x := &expander{src: src, env: d.Env, variables: map[string]string{}}
	for i, value := range []*string{&m.BaseURL, &m.Name, &m.APIKey} {
		var err error
		if *value, err = x.expand(*value, 0); err != nil {
			field := []string{"baseUrl", "name", "apiKey"}[i]
			return Model{}, fault.Field(field, "model.%s: %w", field, err)
		}
	}
	m.MaxSteps, m.ResultBytes = cmp.Or(m.MaxSteps, DefaultMaxSteps), cmp.Or(m.ResultBytes, DefaultResultBytes)
	return m, m.Validate()
}

// PutModel writes what differs between m and the document's model section.
func (d *Document) PutModel(m Model) ([]byte, error) {
	var was, now json5.Node
	if err := cmp.Or(was.Put(nil, d.Model), now.Put(nil, m)); err != nil {
		return nil, err
	}
	return edit(d.Text, func(root *json5.Node) error { return patch(root, []string{"model"}, &was, &now) })
}

// model reads the section. A mere name under that key, as other programs have it, does not reject the revision.
func (r *reader) model(n *json5.Node, d *Document) {
	if n.Kind != json5.Object {
		r.warn(n, "model", "model is ignored, as it is not an object with baseUrl and name")
		return
	}
	r.read(n, "model", &d.Model)
}
