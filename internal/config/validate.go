package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcpconsole/internal/fault"
)

var (
	prefixForm   = regexp.MustCompile(`^[\w-]{0,30}$`)
	revisionForm = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)?$`)
	// hookName matches variables that make a loader, shell or interpreter run other code.
	hookName = regexp.MustCompile(`(?i)^((LD_|DYLD_|BASH_FUNC_).*|GCONV_PATH|BASH_ENV|SHELLOPTS|BASHOPTS|PS4|PROMPT_COMMAND|ZDOTDIR|` +
		`NODE_(OPTIONS|PATH|REPL_EXTERNAL_MODULE)|BUN_OPTIONS|PYTHON(STARTUP|PATH|HOME|BREAKPOINT|INSPECT)|PERL5?LIB|PERL5(OPT|DB)|` +
		`RUBY(OPT|LIB)|LUA_(INIT.*|C?PATH)|JAVA_TOOL_OPTIONS|(_|JDK_)JAVA_OPTIONS|DOTNET_STARTUP_HOOKS|CORECLR_PROFILER.*|PHPRC|PHP_INI_SCAN_DIR)$`)
)

func (e *Entry) transport() Transport {
	if e.Transport == "" && e.Command != "" {
		return Stdio
	}
	return e.Transport
}

// A verdict keeps the first complaint that it is given.
type verdict struct{ err error }

func (v *verdict) check(field, complaint string) {
	if v.err == nil && complaint != "" {
		v.err = fault.Field(field, "%s %s", field, complaint)
	}
}

func (v *verdict) refuse(wrong bool, field, complaint string) {
	if wrong {
		v.check(field, complaint)
	}
}

// Validate returns the entry's first mistake as a *fault.Error that names the
// field. Values that hold references are checked again by Resolve.
func (e *Entry) Validate() error { return e.validate(hasReference) }

// validate leaves alone the addresses for which pending is true.
func (e *Entry) validate(pending func(string) bool) error {
	v := &verdict{}
	v.check("transport", choice(e.Transport, Stdio, StreamableHTTP, SSE))
	stdio := e.transport() == Stdio
	v.refuse(e.Transport == "" && e.Command == "" && e.URL == "", "command", "or url is required")
	v.refuse(stdio && strings.TrimSpace(e.Command) == "", "command", "is required for the stdio transport")
	v.refuse(!stdio && e.URL == "", "url", "is required for an HTTP transport")
	v.refuse(!stdio && e.Command != "", "command", "cannot be used with an HTTP transport; remove one of them")
	for _, s := range e.slots() {
		v.refuse(holdsMask(s.value), s.field, "holds the mask that stands for a hidden secret; enter the real value")
		v.refuse(strings.Contains(s.value, "\x00"), s.field, "holds a NUL character")
		isAddress := s.field == "url" && !stdio || slices.Contains([]string{"oauth.redirectUrl", "oauth.clientMetadataUrl", "oauth.issuer"}, s.field)
		v.refuse(isAddress && !pending(s.value) && !isWebAddress(s.value), s.field, "must be a valid address that starts with http:// or https://")
	}
	e.validateNames(v)
	v.refuse(e.ClientCert != "" && e.ClientKey == "", "clientKey", "is required with clientCert")
	v.refuse(e.ClientKey != "" && e.ClientCert == "", "clientCert", "is required with clientKey")
	v.check("auth", choice(e.Auth, AuthOAuth))
	v.refuse(stdio && e.Auth != "", "auth", "needs a url: a command gets its credentials from env")
	v.refuse(e.OAuth.ClientSecret != "" && e.OAuth.ClientID == "", "oauth.clientId", "is required with oauth.clientSecret")
	v.check("oauth.identity", choice(e.OAuth.Identity, IdentityShared, IdentityPerRequester))
	v.check("oauth.registration", choice(e.OAuth.Registration, "dynamic", "metadata"))
	for _, audience := range e.OAuth.LendTo {
		v.check("oauth.lendTo", choice(audience, audiences...))
	}
	v.refuse(e.ConnectionTimeoutMs < 0 || e.ConnectionTimeoutMs > math.MaxInt32, "connectionTimeoutMs", "is out of range")
	v.refuse(e.RequestTimeoutMs < 0 || e.RequestTimeoutMs > math.MaxInt32, "requestTimeoutMs", "is out of range")
	v.check("sharing", choice(e.Sharing, SharePerUser, ShareAll, SharePerSession))
	v.check("start", choice(e.Start, StartAlways, StartOnDemand))
	v.check("approval", choice(e.Approval, modes...))
	v.refuse(!revisionForm.MatchString(e.ProtocolVersion), "protocolVersion", "must be an MCP revision such as 2025-11-25")
	v.refuse(e.Prefix != nil && !prefixForm.MatchString(*e.Prefix), "prefix", "may hold up to 30 letters, digits, _ and -")
	v.check(keyInclude, namesComplaint(e.ToolFilter.Include))
	v.check(keyExclude, namesComplaint(e.ToolFilter.Exclude))
	return v.err
}

func (e *Entry) validateNames(v *verdict) {
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		v.refuse(name == "" || strings.ContainsAny(name, "=\x00\r\n"), "env", "has a name that is empty or holds = or a line break")
	}
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		v.refuse(!httpguts.ValidHeaderFieldName(name), "headers", "has a name that is empty or holds a space, a colon or the like")
		v.refuse(!httpguts.ValidHeaderFieldValue(e.Headers[name]), "headers."+name, "holds a line break or a control character")
		v.refuse(seen[strings.ToLower(name)], "headers."+name, "is given twice")
		seen[strings.ToLower(name)] = true
	}
}

// namesComplaint refuses names that would match nothing, and so restrict nothing.
func namesComplaint(names []string) string {
	for _, name := range names {
		if name == "" || strings.TrimSpace(name) != name {
			return "has a name that is empty, or starts or ends with a space"
		}
		if hasReference(name) {
			return "cannot hold a reference; write the name itself"
		}
	}
	return ""
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	_, err = strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16)
	return err == nil
}

// Warnings lists what is allowed but may surprise the admin.
func (e *Entry) Warnings() (all []string) {
	for _, concern := range e.Concerns() {
		all = append(all, concern.Message)
	}
	return all
}

// A Concern is a warning with the field that it is about, if it is about one.
type Concern struct{ Field, Message string }

// Concerns lists the entry's warnings.
func (e *Entry) Concerns() (all []Concern) {
	add := func(doubt bool, field, format string, args ...any) {
		if doubt {
			all = append(all, Concern{field, fmt.Sprintf(format, args...)})
		}
	}
	stdio := e.transport() == Stdio
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		add(hookName.MatchString(name), "env."+name, "env.%s is dropped, because it can load other code into the server", name)
	}
	for name := range e.Headers {
		add(e.ignoresHeader(name), "headers."+name, "the Authorization header is ignored, because auth is oauth")
	}
	add(e.SSLVerify != nil && !*e.SSLVerify, "sslVerify", "TLS certificates are not checked, because sslVerify is false")
	add(stdio && (e.URL != "" || len(e.Headers) > 0), "", "url and headers are ignored, because the entry has a command")
	add(!stdio && (len(e.Args) > 0 || len(e.Env) > 0 || e.Cwd != ""), "", "args, env and cwd are ignored, because the entry has no command")
	program, _, spaced := strings.Cut(e.Command, " ")
	add(spaced && !strings.ContainsAny(program, `/\$`), "", "command is run as one program name; put its arguments in args")
	for _, s := range e.slots() {
		for _, p := range splitReferences(s.value) {
			add(p.isReference && p.kind == "", "", "%s holds %s, which the console cannot resolve; replace it", s.field, p.label())
		}
		add(driveLetter.MatchString(s.value), "", `%s looks like a Windows path that lost its backslashes; write each one as \\`, s.field)
	}
	return all
}

// driveLetter matches what JSON5 makes of "C:\Users".
var driveLetter = regexp.MustCompile(`^[A-Z]:[^\\/]+$`)

func (e *Entry) ignoresHeader(name string) bool {
	return e.Auth == AuthOAuth && strings.EqualFold(name, "Authorization")
}
