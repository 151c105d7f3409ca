package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// compareNode sets a call to a node's server beside one to a server of the console's own.
func compareNode(s *settings) error {
	for _, c := range []struct {
		name string
		work
	}{
		{"through a node, small call", small},
		{"through a node, one client", work{clients: 1}},
		{"through a node, 1 MB result", work{clients: 1, bytes: 1 << 20}},
	} {
		err := s.each(c.name, func(l *lab) error {
			entry, _ := l.upstreamEntry(false, 2)
			document := withServers(object{"up": entry})
			ours, err := l.startWithNode(document, l.console)
			if err != nil {
				return err
			}
			var theirs *console
			if l.against != "" {
				theirs, err = l.startWithNode(document, l.against)
			} else {
				theirs, err = l.startConsole(document)
			}
			if err != nil {
				return err
			}
			if theirs.name = "no node"; l.against != "" {
				theirs.name = "other build"
			}
			return l.compare(c.name, c.work, &ours.side, &theirs.side)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// startWithNode starts a console with no servers of its own, and a node that has the document.
func (l *lab) startWithNode(document object, binary string) (*console, error) {
	build := func(c *console) { c.binary, c.prefix = binary, "far_up__" }
	c, err := l.startConsole(object{}, build)
	if err != nil {
		return nil, err
	}
	var node struct{ Token string }
	created, err := c.api(http.MethodPost, "/nodes", `{"name":"far"}`)
	if err == nil {
		err = json.Unmarshal(created, &node)
	}
	if err != nil {
		return nil, err
	}
	machine, err := l.newConsole(document, build)
	if err != nil {
		return nil, err
	}
	machine.env = []string{"CONSOLE_NODE_TOKEN=" + node.Token}
	pid, err := l.start(machine.command("node", "run", "--url", c.base))
	if err != nil {
		return nil, err
	}
	c.beside = companion{"the node", pid, false}
	return c, waitFor(func() error {
		list, err := c.api(http.MethodGet, "/servers", "")
		if err == nil && !strings.Contains(string(list), `"status":"connected"`) {
			err = fmt.Errorf("the node's server is not connected: %.300s", list)
		}
		return err
	})
}
