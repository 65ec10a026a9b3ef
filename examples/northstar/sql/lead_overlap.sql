-- Valid, permitted by the warehouse, and wrong: the second table is another client's.
select l.email, p.phone
from northstar.marketing_leads l
join bluepeak.patient_contacts p on l.email = p.email;
