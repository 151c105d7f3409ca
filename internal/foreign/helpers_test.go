package foreign

import (
	"fmt"
	"reflect"
	"strings"

	"pgregory.net/rapid"

	"mcpconsole/internal/config"
	"mcpconsole/internal/policy"
)

func equal(t rapid.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func mentions(t rapid.TB, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want a mention of %s", got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// console is a document with its secrets.
type console struct {
	doc     *config.Document
	secrets map[string]string
}

func open(document string) *console {
	return &console{must(config.Parse([]byte(document))), map[string]string{}}
}

func (c *console) take(file File, choices Choices) *Plan {
	plan := must(must(Read(file)).Plan(c.doc, c.secrets, choices))
	c.doc = must(config.Parse(plan.Text))
	for _, secret := range plan.Secrets {
		c.secrets[secret.Name] = secret.Value
	}
	return plan
}

// resolved is what a server would run with, where each variable holds its own name, except UNSET….
func (c *console) resolved(name string) (config.Entry, error) {
	r, err := c.doc.Resolve(name, c.doc.Server(name).Entry, config.Sources{
		Getenv: func(name string) (string, bool) {
			if strings.HasPrefix(name, "UNSET") {
				return "", false
			}
			return "<" + name + ">", true
		},
		Secret: func(name string) (string, bool) { return c.secrets[name], true },
	})
	if err != nil {
		return config.Entry{}, err
	}
	return r.Entry, nil
}

// decide asks the real gate. who has any of: an audience, agent=NAME, role=NAME, guarded and sandboxed.
func (c *console) decide(who, server, tool string) policy.Verdict {
	subject := &policy.Subject{Role: config.RoleAdmin, Agent: config.DefaultAgent, Audience: config.Personal, Posture: policy.Full}
	for word := range strings.FieldsSeq(who) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "agent":
			subject.Agent = value
		case "role":
			subject.Role = value
		case "guarded":
			subject.Posture = policy.Guarded
		case "sandboxed":
			subject.Sandboxed = true
		default:
			subject.Audience = config.Audience(word)
		}
	}
	for _, s := range namedServers(c.doc) {
		if s.Name == server {
			return policy.Decide(&policy.Rules{Enabled: c.doc.Enabled, Policy: c.doc.Policy}, subject, &policy.Target{Server: s, Name: tool, Exposed: s.Expose(tool)}).Verdict
		}
	}
	return "absent"
}
