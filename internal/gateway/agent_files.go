package gateway

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"mcpconsole/internal/auth"
	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/store"
)

// kindAgentFile is the accepted text of an agent file, by path. It may hold secrets.
// Servers run from this copy alone: the file on disk is only ever a proposal.
const kindAgentFile store.SealedKind = "agent-file"

type acceptedFile struct {
	*config.AgentFile
	text []byte
}

type acceptedFiles map[string]acceptedFile

func (f acceptedFiles) has(path string) bool { return f[path].AgentFile != nil }

func (g *Gateway) loadAgentFiles(ctx context.Context) (acceptedFiles, error) {
	rows, err := g.store.AllSealed(ctx, kindAgentFile)
	if err != nil {
		return nil, err
	}
	files := acceptedFiles{}
	for _, row := range rows {
		if parsed, err := config.ParseAgentFile(row.Name, row.Value); err == nil {
			files[row.Name] = acceptedFile{parsed, row.Value}
		} else {
			g.options.Logger.Warn("an accepted agent file no longer reads, and waits again", "file", row.Name, "problem", err.Error())
		}
	}
	return files, nil
}

// agentsByFile gives each agent to the first of its paths that counts.
func (g *Gateway) agentsByFile(doc *config.Document, counts func(path string) bool) map[string][]string {
	users := map[string][]string{}
	for _, agent := range slices.Sorted(maps.Keys(doc.Policy.Agents)) {
		paths := doc.AgentFilePaths(g.options.Home, agent)
		if i := slices.IndexFunc(paths, counts); i >= 0 {
			users[paths[i]] = append(users[paths[i]], agent)
		}
	}
	return users
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// proposal is an agent file as it is on disk now.
type proposal struct {
	path string
	// agents are those that have the file, or would once it is accepted.
	agents []string
	text   []byte
	err    error
}

func (p proposal) waits(st *state) bool {
	return p.err != nil || !st.files.has(p.path) || !bytes.Equal(p.text, st.files[p.path].text)
}

// proposals reads the files that are in force, and those that would take their place.
func (g *Gateway) proposals(st *state) (found []proposal) {
	users := g.agentsByFile(st.doc, st.files.has)
	for path, agents := range g.agentsByFile(st.doc, func(path string) bool {
		_, err := os.Stat(path)
		return st.files.has(path) || !absent(err)
	}) {
		if users[path] == nil {
			users[path] = agents
		}
	}
	for _, path := range slices.Sorted(maps.Keys(users)) {
		text, err := config.ReadAgentFile(path)
		found = append(found, proposal{path, users[path], text, err})
	}
	return found
}

func (g *Gateway) waitingFiles(st *state) (paths []string) {
	for _, p := range g.proposals(st) {
		if p.waits(st) {
			paths = append(paths, p.path)
		}
	}
	return paths
}

// AgentFiles lists the files that agents have or would have, as they are on disk now.
func (g *Gateway) AgentFiles(actor auth.User) ([]AgentFile, error) {
	if err := requireAdmin(actor); err != nil {
		return nil, err
	}
	st, files := g.state.Load(), []AgentFile{}
	for _, p := range g.proposals(st) {
		files = append(files, g.reviewFile(st, p))
	}
	return files, nil
}

// AcceptAgentFile puts a file in force, or for one that was deleted, takes it out.
// hash is AgentFile.Hash, so that what the admin saw is what is accepted.
func (g *Gateway) AcceptAgentFile(ctx context.Context, actor auth.User, path, hash string) error {
	return g.manage(ctx, actor, func(ctx context.Context) (string, error) {
		if err := g.reload(ctx); err != nil {
			return "", err
		}
		st := g.state.Load()
		found := g.proposals(st)
		i := slices.IndexFunc(found, func(p proposal) bool { return p.path == path })
		if i < 0 {
			return "", fault.New(fault.NotFound, "No agent has a file at %s.", path)
		}
		var err error
		note := "Accepted " + path + " for the agents " + strings.Join(found[i].agents, ", ")
		switch review := g.reviewFile(st, found[i]); {
		case review.State == FileBroken:
			err = fault.New(fault.Invalid, "%s cannot be accepted: %s", path, review.Problem)
		case review.Hash != hash:
			err = fault.New(fault.Conflict, "%s, or what it leads to, is not as you were shown it. Nothing was accepted; look at it again.", path)
		case review.State == FileAccepted:
			return "", nil
		case review.State == FileDeleted:
			note, err = "Accepted the deletion of "+path, g.store.DeleteSealed(ctx, kindAgentFile, path)
		default:
			err = g.store.PutSealed(ctx, store.Sealed{Kind: kindAgentFile, Name: path, Value: found[i].text})
		}
		if err != nil {
			return "", err
		}
		return note, g.reapply(ctx)
	})
}
