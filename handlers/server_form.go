package handlers

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
)

// entryForm is a posted views.ServerForm.
type entryForm struct {
	x *Exchange
	// shown is the entry that the form was drawn from, and edited the one it now says.
	shown, edited config.Entry
	// plain lists the values, such as "env.REGION", to keep out of the secret store.
	plain []string
	err   error
}

func readEntryForm(x *Exchange) (*entryForm, error) {
	f := &entryForm{x: x}
	if json.Unmarshal([]byte(x.field("shown")), &f.shown) != nil {
		return nil, fault.New(fault.Invalid, "The form is incomplete. Reload the page.")
	}
	f.edited = f.shown.Clone()
	if x.field("kind") == "url" {
		f.readRemote(&f.edited)
	} else {
		f.readLocal(&f.edited)
	}
	f.readAdvanced(&f.edited)
	return f, f.err
}

func (f *entryForm) readLocal(e *config.Entry) {
	if e.Command == "" {
		e.URL, e.Transport, e.Headers, e.Auth, e.OAuth = "", "", nil, "", config.OAuth{}
		e.SSLVerify, e.CACert, e.ClientCert, e.ClientKey = nil, "", "", ""
	}
	e.Command, e.Cwd, e.Env = f.text("command"), f.text("cwd"), f.pairs("env")
	e.Unconfined = f.text("unconfined") != ""
	if e.Command == "" {
		f.refuse("command", "Give the program to run.")
	}
	var err error
	if e.Args, err = config.SplitCommand(f.text("args")); err != nil {
		f.refuse("args", fault.From(err).Message)
	}
}

func (f *entryForm) readRemote(e *config.Entry) {
	if e.Command != "" {
		e.Command, e.Args, e.Env, e.Cwd, e.Unconfined = "", nil, nil, "", false
	}
	e.URL, e.Transport, e.Headers = f.text("url"), config.Transport(f.text("transport")), f.pairs("headers")
	if e.URL == "" {
		f.refuse("url", "Give the server’s address.")
	}
	e.SSLVerify, e.CACert, e.ClientCert, e.ClientKey = f.choice("sslVerify"), f.text("caCert"), f.text("clientCert"), f.text("clientKey")
	f.readOAuth(e)
}

func (f *entryForm) readAdvanced(e *config.Entry) {
	e.Instruction, e.ProtocolVersion = f.x.field("instruction"), f.text("protocolVersion")
	e.ToolFilter = config.ToolFilter{Include: f.x.lines("toolFilter.include"), Exclude: f.x.lines("toolFilter.exclude")}
	e.ConnectionTimeoutMs, e.RequestTimeoutMs = f.milliseconds("connectionTimeoutMs"), f.milliseconds("requestTimeoutMs")
	e.Sharing, e.Start, e.Approval = config.Sharing(f.text("sharing")), f.text("start"), config.Mode(f.text("approval"))
	e.Parallel, e.LogPayloads = f.choice("supportsParallelToolCalls"), f.text("logPayloads") != ""
	e.Pin, e.RepairSchemas = f.text("pin") != "", f.text("repairSchemas") != ""
	switch prefix, bare := f.text("prefix"), f.text("bare") != ""; {
	case prefix != "" && bare:
		f.refuse("prefix", "Give a prefix or choose to use none, but not both.")
	case prefix != "" || bare:
		e.Prefix = &prefix
	default:
		e.Prefix = nil
	}
}

func (f *entryForm) refuse(field, message string) {
	f.err = errors.Join(f.err, fault.Field(field, "%s", message))
}

func (f *entryForm) text(name string) string { return strings.TrimSpace(f.x.field(name)) }

func (f *entryForm) choice(name string) *bool {
	if f.text(name) == "" {
		return nil
	}
	return new(f.text(name) == "true")
}

func (f *entryForm) milliseconds(name string) int {
	if f.text(name) == "" {
		return 0
	}
	seconds, err := strconv.ParseFloat(f.text(name), 64)
	if err == nil && seconds >= 0.001 && seconds <= math.MaxInt32/1000 {
		return int(math.Round(seconds * 1000))
	}
	f.refuse(name, "Give a number of seconds, such as 30.")
	return 0
}

func (f *entryForm) pairs(field string) map[string]string {
	form, pairs := f.x.r.PostForm, map[string]string{}
	names, values, stores := form[field+"Name"], form[field+"Value"], form[field+"Store"]
	for i := range min(len(names), len(values), len(stores)) {
		name := strings.TrimSpace(names[i])
		if _, twice := pairs[name]; twice {
			f.refuse(field, name+" is given twice.")
		}
		if name != "" || values[i] != "" {
			pairs[name] = values[i]
		}
		if stores[i] == "plain" {
			f.plain = append(f.plain, field+"."+name)
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	return pairs
}
