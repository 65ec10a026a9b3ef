select postcode, count(*) as patients
from bluepeak.patient_contacts
group by 1;
