package wire

// maxSchemaDepth bounds the walk, which reads a nested schema once per level.
const maxSchemaDepth = 32

// WalkSchema visits a JSON Schema and each schema inside it until visit fails.
// path holds the property names above a node, and direct says that nothing but
// "properties" lies between it and the root.
func WalkSchema(schema Raw, visit func(node Object, path []string, direct bool) error) error {
	var walk func(raw Raw, path []string, direct bool, depth int) error
	walk = func(raw Raw, path []string, direct bool, depth int) error {
		node := Open(raw)
		if node == nil || depth > maxSchemaDepth {
			return nil
		}
		err := visit(node, path, direct)
		descend := func(child Raw, path []string, direct bool) {
			if err == nil {
				err = walk(child, path, direct, depth+1)
			}
		}
		for _, member := range node {
			switch member.Name {
			case "properties":
				for _, property := range Open(member.Value) {
					descend(property.Value, append(path, property.Name), direct)
				}
			case "$defs", "definitions", "patternProperties", "dependentSchemas":
				for _, child := range Open(member.Value) {
					descend(child.Value, path, false)
				}
			case "allOf", "anyOf", "oneOf", "prefixItems":
				for _, child := range Elements(member.Value) {
					descend(child, path, false)
				}
			case "items", "additionalProperties", "contains", "not", "if", "then", "else", "propertyNames":
				descend(member.Value, path, false)
			}
		}
		return err
	}
	return walk(schema, nil, true, 0)
}
