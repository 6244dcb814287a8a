name: matches
sequence:
  url: "https://api.steampowered.com/IDOTA2Match_570/GetMatchHistoryBySequenceNum/v1/?matches_requested=100&start_at_match_seq_num={id}"
  from: 7000000000
  next: {json: '$.result.matches[-1].match_seq_num', add: 1}
  poll: 2s
revisit: new                  # a later iteration goes on from the last one's place
politeness: {robots: false}   # a keyed API is used under its own terms
identities:                   # 1/s is 86,400 calls a day, and a key is allowed 100,000
  - {name: first, query: {key: "${STEAM_KEY_1}"}, rate: 1/s}
  - {name: second, query: {key: "${STEAM_KEY_2}"}, rate: 1/s}
responses:
  - {json: $.result.status, not: 1, then: retry}
keep: {raw: 7d}
records:
  match:
    each: $.result.matches[*]
    key: [match_id]
    fields:
      match_id:    {json: $.match_id, type: int, required: true}
      started:     {json: $.start_time, type: timestamp}
      duration:    {json: $.duration, type: int}
      game_mode:   {json: $.game_mode, type: int}
      radiant_win: {json: $.radiant_win, type: bool}
      radiant:     {json: '$.players[?@.team_number == 0].hero_id', type: list<int>}
      dire:        {json: '$.players[?@.team_number == 1].hero_id', type: list<int>}
  player:
    each: $.result.matches[*].players[*]
    key: [match_id, slot]
    fields:
      match_id: {json: $.match_id, up: 1, type: int}
      slot:     {json: $.player_slot, type: int}
      hero_id:  {json: $.hero_id, type: int}
      kills:    {json: $.kills, type: int}
      deaths:   {json: $.deaths, type: int}
      assists:  {json: $.assists, type: int}
