package gateway

import (
	"mcpconsole/internal/upstream"
	"mcpconsole/store"
)

// The types of lower packages that callers meet. They are named here so that
// no caller has cause to import a package that could step around the gate.
type (
	// Status is a server's state with its cause and the next step.
	Status = upstream.Status
	// State is what was last observed of a server.
	State = upstream.State
	// Action is the button that goes with a remedy.
	Action = upstream.Action
	// Step is one step of a probe.
	Step = upstream.Step
	// LogLine is one line of a server's log.
	LogLine = upstream.LogLine
	// Hints are a tool's annotations.
	Hints = upstream.Hints
	// Caller is the client behind a request.
	Caller = upstream.Caller
	// Peer is the way back to a client while its request is in flight.
	Peer = upstream.Peer
	// Revision is one version of the document.
	Revision = store.Revision
	// Call is one row of the call log.
	Call = store.Call
	// Outcome is how a call ended.
	Outcome = store.Outcome
	// CallFilter picks calls.
	CallFilter = store.CallFilter
	// CallBucket sums one server's calls over a step of time.
	CallBucket = store.CallBucket
	// Event is one line of the admin log.
	Event = store.Event
	// EventFilter picks events.
	EventFilter = store.EventFilter
)

// The states of a server.
const (
	Connecting    = upstream.Connecting
	Connected     = upstream.Connected
	NotResponding = upstream.NotResponding
	AwaitingAuth  = upstream.AwaitingAuth
	AuthFailed    = upstream.AuthFailed
	Unreachable   = upstream.Unreachable
	Idle          = upstream.Idle
	Disabled      = upstream.Disabled
	Invalid       = upstream.Invalid
)

// The actions that a remedy can offer.
const (
	ActionEdit      = upstream.ActionEdit
	ActionReconnect = upstream.ActionReconnect
	ActionLogs      = upstream.ActionLogs
	ActionSignIn    = upstream.ActionSignIn
	ActionEnable    = upstream.ActionEnable
)

// The states of a probe's step.
const (
	StepWaiting = upstream.StepWaiting
	StepRunning = upstream.StepRunning
	StepDone    = upstream.StepDone
	StepFailed  = upstream.StepFailed
)

// The outcomes of a call.
const (
	OutcomeOK        = store.OK
	OutcomeErrored   = store.Errored
	OutcomeFailed    = store.Failed
	OutcomeDenied    = store.Denied
	OutcomeCancelled = store.Cancelled
)
