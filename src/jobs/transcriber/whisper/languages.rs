//! The ways in which people name Whisper's languages.

/// Each code with an English name, or with another code that is in use.
const NAMES: &str = "af afrikaans,am amharic,ar arabic,as assamese,az azerbaijani,ba bashkir,be belarusian,\
    bg bulgarian,bn bengali,bo tibetan,br breton,bs bosnian,ca catalan,ca valencian,cs czech,cy welsh,da danish,\
    de german,el greek,en english,es spanish,es castilian,et estonian,eu basque,fa persian,fi finnish,fo faroese,\
    fr french,gl galician,gu gujarati,ha hausa,haw hawaiian,he hebrew,he iw,hi hindi,hr croatian,ht haitian creole,\
    ht haitian,hu hungarian,hy armenian,id indonesian,id in,is icelandic,it italian,ja japanese,jw javanese,jw jv,\
    ka georgian,kk kazakh,km khmer,kn kannada,ko korean,la latin,lb luxembourgish,ln lingala,lo lao,lt lithuanian,\
    lv latvian,mg malagasy,mi maori,mk macedonian,ml malayalam,mn mongolian,mr marathi,ms malay,mt maltese,\
    my myanmar,my burmese,ne nepali,nl dutch,nl flemish,nn nynorsk,no norwegian,no nb,oc occitan,pa punjabi,pl polish,\
    ps pashto,pt portuguese,ro romanian,ru russian,sa sanskrit,sd sindhi,si sinhala,sk slovak,sl slovenian,sn shona,\
    so somali,sq albanian,sr serbian,su sundanese,sv swedish,sw swahili,ta tamil,te telugu,tg tajik,th thai,\
    tk turkmen,tl tagalog,tl fil,tr turkish,tt tatar,uk ukrainian,ur urdu,uz uzbek,vi vietnamese,yi yiddish,yi ji,\
    yo yoruba,yue cantonese,zh chinese,zh mandarin";

/// `de` for `German`, `DE`, `de-AT` and `<|de|>`. What it does not know stays, in lower case.
pub(super) fn code(typed: &str) -> String {
    let bare = typed.trim().trim_matches(['<', '|', '>']).split(['-', '_']).next().unwrap_or_default().to_lowercase();
    let mut named = NAMES.split(',').filter_map(|entry| entry.split_once(' '));
    named.find(|(_, name)| *name == bare).map_or(bare, |(code, _)| code.to_owned())
}
