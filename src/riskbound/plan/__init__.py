"""How much data a guarantee needs: to pass a target, to tell models apart, or to learn a class."""

from riskbound.plan.labels import labels_needed as labels_needed
from riskbound.plan.non_inferiority import no_worse_rows as no_worse_rows
from riskbound.plan.sample_complexity import discretised_rows as discretised_rows
from riskbound.plan.sample_complexity import finite_class_rows as finite_class_rows
from riskbound.plan.sample_complexity import no_free_lunch_rows as no_free_lunch_rows
from riskbound.plan.sample_complexity import vc_rows as vc_rows
from riskbound.plan.test_size import chance_of_passing as chance_of_passing
from riskbound.plan.test_size import items_needed as items_needed
from riskbound.plan.test_size import margin as margin
from riskbound.plan.test_size import rows_needed as rows_needed
