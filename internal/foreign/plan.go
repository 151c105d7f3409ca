package foreign

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
	"mcpconsole/internal/policy"
)

// Choices are what the admin says about an import.
type Choices struct {
	// Only names the servers to import. Empty means all.
	Only []string `json:"only,omitempty"`
	// Disabled adds every server switched off.
	Disabled bool `json:"disabled,omitzero"`
	// Answers are the values of Inputs, by ID.
	Answers map[string]string `json:"answers,omitempty"`
}

// Secret is a value to store for a server.
type Secret struct{ Name, Server, Value string }

// Plan is an import that is ready to be made.
type Plan struct {
	Preview
	// Text is the document afterwards.
	Text    []byte
	Secrets []Secret
}

// planner works out a Plan. Every rule that it writes names one of the new
// servers, so the verdicts on those already in the document stay as they are.
type planner struct {
	Plan
	source *Source
	doc    *config.Document
	// stored are the secrets, with those that the plan adds.
	stored map[string]string
	// referenced are the secrets that the document mentions.
	referenced []string
	policy     config.Policy
	// named are the document's servers and the new ones, with their prefixes.
	named []*policy.Server
}

// newcomer is a server on its way into the document.
type newcomer struct {
	*Server
	as     *policy.Server
	row    int
	access []string
	// ambiguous is set if a rule that starts with its prefix could reach another server.
	ambiguous bool
}

// Plan works out how the source joins a document, given the secrets stored so
// far. It uses the source up.
func (s *Source) Plan(doc *config.Document, stored map[string]string, choices Choices) (*Plan, error) {
	if err := s.check(choices); err != nil {
		return nil, err
	}
	p := &planner{source: s, doc: doc, stored: map[string]string{}, referenced: config.SecretNames(doc.Text), policy: doc.Policy.Clone(), named: namedServers(doc)}
	maps.Copy(p.stored, stored)
	p.Text, p.Format, p.Skipped = doc.Text, s.Format, s.Skipped
	var joining []*newcomer
	for _, server := range s.Servers {
		if len(choices.Only) > 0 && !lists(choices.Only, server.Name) {
			continue
		}
		s.fillIn(server, choices.Answers)
		row := Planned{Name: server.Name, Project: server.Project, Status: New}
		if saved := doc.Server(server.Name); saved != nil {
			if row.Status = NameTaken; reflect.DeepEqual(connection(saved.Entry), connection(server.Entry)) {
				row.Status = Unchanged
			}
			row.show(server.Entry)
			row.Enabled = saved.Entry.IsEnabled()
		} else {
			joining = append(joining, &newcomer{Server: server, row: len(p.Servers)})
		}
		p.Servers = append(p.Servers, row)
	}
	if p.Added = len(joining); len(doc.Servers)+p.Added > doc.Limits.Servers {
		return nil, fault.New(fault.Limit, "that would make %d servers, and the limit is %d (limits.servers)", len(doc.Servers)+p.Added, doc.Limits.Servers)
	}
	var err error
	if p.Added > 0 {
		p.assignPrefixes(joining)
		p.carryRules(joining)
		err = p.write(joining, choices.Disabled)
		p.Notes = s.Notes
	}
	return &p.Plan, err
}

func (s *Source) check(choices Choices) error {
	for _, name := range choices.Only {
		if s.named(name) == nil {
			return fault.Field("only", "the file has no server named %q that can be imported", name)
		}
	}
	for id := range choices.Answers {
		if input := s.input(id); input == nil || input.known {
			return fault.Field("answers", "the file asks for no value named %q", id)
		}
	}
	return nil
}

func lists(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
}

func (row *Planned) show(e config.Entry) {
	row.Enabled, row.Target, row.Entry = e.IsEnabled(), e.Target(), e.Masked()
}

// assignPrefixes keeps the source's prefixes, and takes none that a server has,
// along with the rules that are written for it.
func (p *planner) assignPrefixes(joining []*newcomer) {
	taken := map[string]bool{}
	for _, s := range p.named {
		taken[strings.ToLower(s.Prefix)] = true
		taken[policy.NaturalPrefix(s.Name)] = true
	}
	for _, n := range joining {
		wanted := n.Name
		if n.Entry.Prefix != nil {
			wanted = *n.Entry.Prefix
		} else if n.prefix != "" {
			wanted = n.prefix
		}
		if wanted != "" {
			if prefix := nextPrefix(wanted, taken); prefix != policy.NaturalPrefix(n.Name) || n.Entry.Prefix != nil {
				n.Entry.Prefix = &prefix
			}
		}
		n.as = &policy.Server{Name: n.Name, Entry: &n.Entry}
		p.named = append(p.named, n.as)
	}
	policy.AssignPrefixes(p.named)
	for _, n := range joining {
		stem := strings.ToLower(stemOf(n.as.Prefix))
		n.ambiguous = stem == "" || slices.ContainsFunc(p.named, func(other *policy.Server) bool {
			return other != n.as && slices.ContainsFunc([]string{other.Prefix, policy.NaturalPrefix(other.Name), other.Name}, func(prefix string) bool {
				theirs := strings.ToLower(prefix) + policy.Separator
				return strings.HasPrefix(theirs, stem) || strings.HasPrefix(stem, theirs)
			})
		})
	}
}

func (p *planner) write(joining []*newcomer, disabled bool) (err error) {
	p.Text, err = json5.Edit(p.Text, func(root *json5.Node) error {
		for _, n := range joining {
			if disabled {
				n.Entry.Enabled = new(false)
			} else if n.Entry.IsEnabled() {
				n.Entry.Enabled = nil
			}
			row := &p.Servers[n.row]
			entry := p.hideSecrets(n, row)
			row.Access, row.Notes = n.access, n.Notes
			for _, warning := range entry.Warnings() {
				row.Notes = append(row.Notes, warning+".")
			}
			if entry.Transport == config.Stdio {
				entry.Transport = "" // the command says so
			}
			if err := root.Put([]string{"mcp", "servers", n.Name}, entry); err != nil {
				return err
			}
		}
		if folders := added(slices.Clone(p.doc.Skills.Paths), p.source.skills...); len(folders) > len(p.doc.Skills.Paths) {
			p.source.note("skills.paths gets %s.", strings.Join(folders[len(p.doc.Skills.Paths):], ", "))
			return root.Put([]string{"skills", "paths"}, folders)
		}
		return nil
	})
	if err == nil {
		p.Text, err = config.PutPolicy(p.Text, p.policy)
	}
	if err != nil {
		return fault.New(fault.Invalid, "the file's rules cannot be written into the document: %w", err)
	}
	return nil
}
