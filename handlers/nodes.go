package handlers

import (
	"net/http"
	"strings"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/views"
)

// NodeList draws Settings → Nodes.
func (h *Handlers) NodeList(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		nodes, err := h.Gateway.Nodes(x.ctx, x.user)
		return views.NodeList(nodes), err
	})
}

// explainAbsence answers a page's failure with the state of the node, if the server that the URL names is missing from one.
func (h *Handlers) explainAbsence(x *Exchange, failure error) error {
	name, _ := config.NodeOf(x.query("name"))
	if name == "" || x.byDatastar() || !fault.Is(failure, fault.NotFound) {
		return failure
	}
	if _, err := h.server(x); err == nil {
		return failure // it is a tool or the like that is missing
	}
	nodes, err := h.Gateway.Nodes(x.ctx, x.user)
	if err != nil {
		return err
	}
	page := views.NoSuchNode(name)
	for _, node := range nodes {
		if strings.EqualFold(node.Name, name) {
			page = views.AbsentServer(node, x.query("name"))
		}
	}
	return x.render(http.StatusNotFound, views.Layout(h.frame(x), page, false))
}

// NodeCreate makes a node, and shows its token this once.
func (h *Handlers) NodeCreate(x *Exchange) error {
	created, err := h.Gateway.CreateNode(x.ctx, x.user, x.field("name"))
	if err != nil {
		return err
	}
	return x.reveal("new-node", views.NewNode(created))
}

// NodeRotateToken replaces a node's token, and shows the new one this once.
func (h *Handlers) NodeRotateToken(x *Exchange) error {
	rotated, err := h.Gateway.RotateNodeToken(x.ctx, x.user, x.r.PathValue("node"))
	if err != nil {
		return err
	}
	return x.reveal("new-node", views.NewNode(rotated))
}

// NodeRevoke deletes a node.
func (h *Handlers) NodeRevoke(x *Exchange) error {
	if err := h.Gateway.RevokeNode(x.ctx, x.user, x.r.PathValue("node")); err != nil {
		return err
	}
	return x.toast(views.OK, "The node is revoked.")
}
