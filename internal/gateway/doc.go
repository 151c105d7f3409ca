// Package gateway holds every operation of the console: list, call, approve and
// manage. Each one is authorised and logged here, whichever route asked for it.
//
// Readers use immutable snapshots and take no lock for long. Changes are made
// one at a time, and are in force on every replica when their method returns.
//
// # Files
//
// A file's name starts with its subject.
//
//	gateway, change, drain  opening and closing; the one way to make a change
//	gate                    a listing or a call, from gate_relay through gate_route, gate_index and gate_view
//	approval                calls that wait for a person, and saved answers
//	meta, skill             the mcp__ tools of progressive disclosure; skills
//	document, agent_file    console.json, the state that is made from it, and its revisions; agents' own files
//	server, secrets, login  entries and what is observed of them; stored secrets; signing in with OAuth
//	access                  editing and previewing policy
//	session, user, chat     who may call, and with which switches; accounts; conversations and the model
//	replica, node           other consoles on the database; servers on other machines
//	activity, metrics       the logs, and counts
//	backup, doctor          upkeep
//	types                   the names of lower packages that callers need
//
// # Locks
//
// A change takes the cluster's lock, then Gateway.writing, and then any of the
// smaller ones. Work under the first two holds up every other change, so it waits
// for no server, provider or replica. A connection's goroutine takes neither.
package gateway
