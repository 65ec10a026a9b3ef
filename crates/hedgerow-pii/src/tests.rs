use crate::{Candidate, ColumnInfo, candidates};

/// One table a line. A column is `name[:type][=category]`; without a category it must stay silent.
const TABLES: &str = "
crm.public.customers | id name=name firstName=name E_Mail=email phone2=phone dob:date=birth last_login login=username os_name company_name
customers | email_verified has_email email:boolean email_sent_at phone_type address_id shipping_cost password_changed_at account_age address_city
customer | c_name=name c_first=name c_address=address c_acctbal c_birth_year:int=birth c_mktsegment c_last_review_date
customer_groups | name customer_id description
supplier | s_name s_address s_phone s_comment
suppliers | ContactName=name CompanyName Address PostalCode Fax
warehouse | w_warehouse_name w_street_name w_zip manager_email=email
products | name gender image_url weight product_family_name
orders | customer_id name billing_address.zip=address billing_address.name=name billing_address.country shipping_method.name ship_via store_phone remote_ip=ip_address
orders | [version=2.0].[type=struct].buyer.[type=string].email=email [version=2.0].[type=struct].item.[type=string].name
servers | name ip_address mac_address
schools | name head_last_name=name street telephone
provider | provider_name=name year_of_birth=birth gender=demographic
lidos | name address phone
patients | FIRST=name MAIDEN=name SSN=government_id RACE=demographic LAT:double=geolocation INCOME=income HEALTHCARE_EXPENSES
conditions | START PATIENT CODE=health DESCRIPTION=health
returns | customer_id condition
condition_occurrence | person_id condition_source_value=health condition_start_date visit_occurrence_id
ethnicities | id ethnicity_name code
person_phone | person_id number=phone type
jobs | job_title min_salary max_salary
salaries | emp_no salary:int=income from_date
staff | photo:blob=photo password_hash=credential iban=financial_account bank_name passport_number=government_id passport_expiry_date
lake/hr/employees.parquet | name=name department_name
kunden | Vorname=name Geburtsdatum=birth Geburtsort=birth Straße=address PLZ=address Telefonnummer=phone Kundennummer Lieferadresse=address
lieferanten | name strasse telefon
salariés | nom=name prénom=name date_de_naissance=birth num_secu=government_id type_adresse nom_entreprise
clientes | nombre=name apellidos=name correo_electrónico=email dni=government_id tipo_telefono nombre_producto
tipo_cliente | nombre
dipendenti | cognome=name codice_fiscale=government_id cap=address stipendio=income codice_reparto
candidatos | NM_CANDIDATO=name NR_CPF_CANDIDATO=government_id DT_NASCIMENTO=birth DS_GENERO=demographic NM_PARTIDO
medewerkers | achternaam=name geboortedatum=birth bsn=government_id huisnummer=address afdelingsnaam
kunder | fornavn=name fødselsnummer=government_id epost=email postnummer=address
pracownicy | imię=name nazwisko=name pesel=government_id data_urodzenia=birth data_zatrudnienia
";

fn judge(table: &str, name: &str) -> Option<Candidate> {
    candidates(table, &[ColumnInfo { name, data_type: None }]).remove(0)
}

#[test]
fn finds_personal_data_and_passes_over_its_lookalikes() {
    let mut wrong = Vec::new();
    for (table, columns) in TABLES.trim().lines().map(|line| line.split_once(" | ").unwrap()) {
        let (columns, expected): (Vec<_>, Vec<_>) = columns
            .split(' ')
            .map(|case| {
                let labelled =
                    case.rsplit_once('=').filter(|(_, category)| !category.contains(']'));
                let column = labelled.map_or(case, |(column, _)| column);
                let (name, data_type) = column
                    .split_once(':')
                    .map_or((column, None), |(name, kind)| (name, Some(kind)));
                (ColumnInfo { name, data_type }, labelled.map(|(_, category)| category))
            })
            .unzip();
        for ((column, expected), found) in
            columns.iter().zip(expected).zip(candidates(table, &columns))
        {
            if found.as_ref().map(|found| found.category) != expected {
                wrong.push(format!(
                    "{table}.{}: expected {expected:?}, found {found:?}",
                    column.name
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_reason_names_the_sign_and_its_context() {
    let reason = |table, name| judge(table, name).unwrap().reason;
    assert_eq!(reason("t", "lastName"), r#""last name" suggests a person's name"#);
    assert_eq!(
        reason("db.staff", "name"),
        r#""name" suggests a person's name, and the table's name has "staff""#
    );
    assert_eq!(
        reason("shops", "owner_phone"),
        r#""phone" suggests a phone number, and "owner" points to a person"#
    );
}

#[test]
fn odd_names_are_read_and_never_echoed() {
    for name in
        ["", ".", "[version=", "][", "顧客", "ééééééé", &"a_".repeat(50_000), &"x".repeat(100_000)]
    {
        assert_eq!(judge(name, name), None);
    }
    assert!(candidates("users", &[]).is_empty());
    let found = judge("\u{1b}[2J_users", "\u{1b}\u{7}_email").unwrap();
    assert!(!found.reason.contains(char::is_control));
}
