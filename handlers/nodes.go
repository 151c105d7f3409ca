package handlers

import "mcpconsole/views"

// NodeList draws Settings → Nodes.
func (h *Handlers) NodeList(x *Exchange) error {
	return h.show(x, func() (views.Page, error) {
		nodes, err := h.Gateway.Nodes(x.ctx, x.user)
		return views.NodeList(nodes), err
	})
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
