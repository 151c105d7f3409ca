package api

import "mcpconsole/internal/gateway"

// Nodes is a list of nodes.
type Nodes struct {
	Nodes []gateway.NodeInfo `json:"nodes"`
}

// NodeList returns every node.
func (a *API) NodeList(r *Request) (Nodes, error) {
	nodes, err := a.Gateway.Nodes(r.Context(), r.User)
	return Nodes{nodes}, err
}

// NodeRequest names a new node.
type NodeRequest struct {
	Name string `json:"name"`
}

// NodeCreate makes a node and its token.
func (a *API) NodeCreate(r *Request) (gateway.NewNode, error) {
	body, err := decode[NodeRequest](r)
	if err != nil {
		return gateway.NewNode{}, err
	}
	return a.Gateway.CreateNode(r.Context(), r.User, body.Name)
}

// NodeRotateToken replaces a node's token.
func (a *API) NodeRotateToken(r *Request) (gateway.NewNode, error) {
	return a.Gateway.RotateNodeToken(r.Context(), r.User, r.param("node"))
}

// NodeRevoke deletes a node, and cuts its link.
func (a *API) NodeRevoke(r *Request) (Done, error) {
	return done, a.Gateway.RevokeNode(r.Context(), r.User, r.param("node"))
}
