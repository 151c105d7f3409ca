package upstream

import (
	"errors"
	"fmt"
	"time"

	"mcpconsole/internal/config"
)

// State is what was last observed of a server.
type State string

// The states.
const (
	Connecting    State = "connecting"
	Connected     State = "connected"
	NotResponding State = "not-responding"
	AwaitingAuth  State = "awaiting-auth"
	AuthFailed    State = "auth-failed"
	Unreachable   State = "unreachable"
	Idle          State = "idle"
	Disabled      State = "disabled"
	Invalid       State = "invalid"
)

// Action is the one step that a page can offer for a remedy.
type Action string

// The actions. The empty one offers nothing.
const (
	ActionEdit      Action = "edit"
	ActionReconnect Action = "reconnect"
	ActionLogs      Action = "logs"
	ActionSignIn    Action = "sign-in"
	ActionEnable    Action = "enable"
)

// Status is a state with its cause and the next step. Its text holds no secret.
type Status struct {
	State State `json:"status"`
	// Reason is one line that any caller may see.
	Reason string `json:"reason"`
	// Detail is for admins: the PATH that was searched, or the last of stderr.
	Detail string    `json:"detail,omitempty"`
	Remedy string    `json:"remedy,omitempty"`
	Action Action    `json:"action,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// RetryAt is when the console tries again by itself.
	RetryAt time.Time `json:"retryAt,omitzero"`
	// Transport and PID describe the live connection, if there is one.
	Transport config.Transport `json:"-"`
	PID       int              `json:"pid,omitzero"`
}

// Failure says why a server gave no answer.
type Failure struct {
	Status
	// Sent is set if the request may have reached the server.
	Sent bool
	kind failureKind
}

type failureKind int

const (
	kindOther failureKind = iota
	// kindDown: nothing is listening, so no other way of asking will do better.
	kindDown
	kindTimeout
	// kindRejected: the credentials were refused.
	kindRejected
	// kindStale: the connection had ended, and a fresh one may take the request.
	kindStale
)

func (f *Failure) Error() string { return f.Reason }

func failf(action Action, remedy, format string, args ...any) *Failure {
	return &Failure{Status: Status{State: Unreachable, Reason: fmt.Sprintf(format, args...), Remedy: remedy, Action: action}}
}

// as returns a copy of another kind.
func (f *Failure) as(kind failureKind) *Failure {
	next := *f
	next.kind = kind
	return &next
}

// sent returns a copy for a request that may have arrived, and must not be repeated.
func (f *Failure) sent() *Failure {
	next := *f
	if next.Sent = true; next.kind == kindStale {
		next.kind = kindOther
	}
	return &next
}

func kindOf(err error) failureKind {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.kind
	}
	return kindOther
}

func asFailure(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return failf(ActionLogs, remedyLogs, "%v", err)
}

const (
	remedyLogs      = "Read the server's log for the cause."
	remedyReconnect = "Check that the server is running, then reconnect."
	remedyURL       = "Check the URL and the transport."
)
