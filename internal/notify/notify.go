// Package notify sends a message to a webhook or by mail.
package notify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"trawl/internal/spec"
)

const timeout = 15 * time.Second

// A Message is a group of notices about one crawl.
type Message struct {
	Crawl   string
	Notices []string
}

// Name identifies a place without giving away its address, which may be a secret.
func Name(to spec.Notify) string {
	sum := sha256.Sum256([]byte(to.Webhook + to.SMTP + strings.Join(to.To, ",")))
	return hex.EncodeToString(sum[:6])
}

// Send returns nil once the place has accepted the message. Its errors hold no address.
func Send(ctx context.Context, to spec.Notify, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	address, err := spec.Expand(to.Webhook+to.SMTP, os.LookupEnv)
	if err != nil {
		return err
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return errors.New("the address under notify is not a URL")
	}
	if to.Webhook != "" {
		return post(ctx, u, m)
	}
	return sendMail(ctx, u, to, m)
}

// slackText keeps crawled text from becoming a mention or a disguised link.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// A redirect would turn the POST into a GET, whose 200 would pass for delivery.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func post(ctx context.Context, u *url.URL, m Message) error {
	body, err := json.Marshal(struct {
		Text   string `json:"text"`
		Mrkdwn bool   `json:"mrkdwn"`
	}{Text: slackText.Replace("trawl " + m.Crawl + ":\n" + strings.Join(m.Notices, "\n"))})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's address is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d", resp.StatusCode)
	}
	return nil
}

func sendMail(ctx context.Context, u *url.URL, to spec.Notify, m Message) error {
	msg := mail.NewMsg()
	if err := errors.Join(msg.From(to.From), msg.To(to.To...)); err != nil {
		return err
	}
	msg.Subject("trawl: " + m.Crawl)
	msg.SetBodyString(mail.TypeTextPlain, strings.Join(m.Notices, "\n\n"))

	options := []mail.Option{mail.WithTLSPolicy(mail.TLSOpportunistic)}
	if password, ok := u.User.Password(); ok { // never send it in the clear
		options = []mail.Option{
			mail.WithTLSPolicy(mail.TLSMandatory), mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover),
			mail.WithUsername(u.User.Username()), mail.WithPassword(password),
		}
	}
	if u.Scheme == "smtps" {
		options = append(options, mail.WithSSLPort(false))
	}
	if port, err := strconv.Atoi(u.Port()); err == nil {
		options = append(options, mail.WithPort(port))
	}
	c, err := mail.NewClient(u.Hostname(), options...)
	if err != nil {
		return err
	}
	return c.DialAndSendWithContext(ctx, msg)
}
