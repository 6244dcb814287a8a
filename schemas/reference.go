package schemas

// Reference returns r, so that code can be written once for every message that embeds one.
func (r Ref) Reference() Ref { return r }
