package gateway

import (
	"context"
	"slices"
	"strings"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/foreign"
	"mcpconsole/internal/plain"
	"mcpconsole/store"
)

// ImportRequest is another program's settings, and what to do with them.
type ImportRequest struct {
	File foreign.File `json:"file"`
	// Found is the path of a FoundConfig, to read in place of File's text.
	Found string `json:"found,omitempty"`
	foreign.Choices
	DryRun bool `json:"dryRun,omitzero"`
	// Mark, if set, is that of a dry run, and the import is refused if the file has changed since.
	Mark string `json:"mark,omitempty"`
}

// ImportResult is what an import did, or after a dry run, would do.
type ImportResult struct {
	foreign.Preview
	DryRun bool   `json:"dryRun"`
	Mark   string `json:"mark"`
}

// Import adds the servers of another program, with their secrets and rules, as
// one revision. It probes nothing, and changes no server that is there already.
func (g *Gateway) Import(ctx context.Context, actor auth.User, request ImportRequest) (ImportResult, error) {
	if err := requireAdmin(actor); err != nil {
		return ImportResult{}, err
	}
	file, err := request.load()
	if err != nil {
		return ImportResult{}, err
	}
	source, err := foreign.Read(file)
	if err != nil {
		return ImportResult{}, err
	}
	result := ImportResult{DryRun: request.DryRun, Mark: g.versionOf(file)}
	if request.Mark != "" && request.Mark != result.Mark {
		return ImportResult{}, fault.New(fault.Conflict, "The file or its format has changed since the preview. Preview it again.")
	}
	err = g.editDocument(ctx, actor, func(e *edit) (string, error) {
		plan, err := source.Plan(e.doc, g.secrets, request.Choices)
		if err != nil {
			return "", err
		}
		if result.Preview = plan.Preview; request.DryRun || plan.Added == 0 {
			return "", nil
		}
		e.text = plan.Text
		for _, secret := range plan.Secrets {
			e.secrets = append(e.secrets, store.Sealed{Kind: store.KindSecret, Name: secret.Name, Server: secret.Server, Value: []byte(secret.Value)})
		}
		var names []string
		for _, s := range plan.Servers {
			if s.Status == foreign.New {
				names = append(names, s.Name)
			}
		}
		return sentence("Imported %s from %s: %s", plain.Count(plan.Added, "server"), plan.Format.Label, plain.Cut(strings.Join(names, ", "), 300))
	})
	return result, err
}

func (r ImportRequest) load() (foreign.File, error) {
	if r.Found == "" {
		return r.File, nil
	} else if !slices.Contains(foreign.UsualPlaces(), r.Found) {
		return foreign.File{}, fault.New(fault.NotFound, "That is not one of the files that the console has found.")
	}
	file, err := foreign.Load(r.Found)
	if err != nil {
		return file, fault.New(fault.Invalid, "%w", err)
	}
	file.Format = r.File.Format
	return file, nil
}

// FoundConfig is another program's file on the console's machine.
type FoundConfig struct {
	Path    string   `json:"path"`
	Program string   `json:"program"`
	Servers []string `json:"servers"`
}

// FoundConfigs lists the files in their usual places that hold servers.
func (g *Gateway) FoundConfigs(actor auth.User) (found []FoundConfig, err error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	for _, path := range foreign.UsualPlaces() {
		// Most of these files are there for other settings, and have no servers to offer.
		file, _ := foreign.Load(path)
		if source, _ := foreign.Read(file); source != nil && len(source.Servers) > 0 {
			config := FoundConfig{Path: path, Program: source.Format.Label}
			for _, s := range source.Servers {
				config.Servers = append(config.Servers, s.Name)
			}
			found = append(found, config)
		}
	}
	return found, nil
}

// Export writes the servers for another program, with references in place of secrets.
func (g *Gateway) Export(ctx context.Context, actor auth.User, format string) (foreign.Exported, error) {
	if err := requireAdmin(actor); err != nil {
		return foreign.Exported{}, err
	}
	exported, err := foreign.Export(g.state.Load().doc, format)
	if err == nil {
		g.audit(ctx, actor.Name, "Exported the servers as "+exported.Format)
	}
	return exported, err
}
