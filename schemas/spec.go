package schemas

import _ "embed"

// SpecSchema is the JSON Schema of a spec, for editors.
//
//go:embed spec.schema.json
var SpecSchema string
