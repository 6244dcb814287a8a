package extract

import (
	"strings"
	"testing"
)

func TestJudge(t *testing.T) {
	judge, err := NewJudge(parseSpec(t, `
responses:
  - {json: $.error, then: skip}
  - {json: $.status, is: busy, then: throttle}
  - {json: $.status, not: 1, then: retry}
  - {css: title, regex: (?i)denied, then: throttle}
  - {match: /b/, css: p, then: skip}`))
	if err != nil {
		t.Fatal(err)
	}
	for page, want := range map[*Page]string{
		new(pageOf(jsonType, `{"status": 1, "error": null}`)):  ` `,
		new(pageOf(jsonType, `{"error": "gone"}`)):             `skip $.error is "gone"`,
		new(pageOf(jsonType, `{"status": "busy"}`)):            `throttle $.status is "busy"`,
		new(pageOf(jsonType, `{"status": 8}`)):                 `retry $.status is "8"`,
		new(pageOf(jsonType, `{"status": 1`)):                  `retry $.status is missing`,
		new(pageOf(htmlType, `<title>Access Denied</title>`)):  `throttle title is "Denied"`,
		new(pageOf(htmlType, `<title>Welcome</title><p>Text`)): ` `,
	} {
		action, reason := judge.Judge(*page)
		check(t, string(page.Body), string(action)+" "+strings.TrimPrefix(reason, "a responses rule holds: "), want)
	}
}
